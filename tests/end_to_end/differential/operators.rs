//! Makes statics whose initializers look pure, and call an operator that changes `counter`.
//!
//! Four choices are combined: how the struct gets its operator, the names through which its type is reached, what holds
//! the object, and the operator. `$` is as in [`super::declarations`].

use fastrand::Rng;

struct Definition {
    /// Lets the type be named, and does not show the operator yet.
    announcement: &'static str,
    type_name: &'static str,
    /// `MEMBERS` stands for a field and the operator.
    text: &'static str,
}

const DEFINITIONS: &[Definition] = &[
    Definition { announcement: "struct O$;", type_name: "O$", text: "struct O$ { MEMBERS };" },
    Definition { announcement: "typedef struct O$ P$;", type_name: "P$", text: "struct O$ { MEMBERS };" },
    Definition { announcement: "struct O$ { struct I$; };", type_name: "O$::I$", text: "struct O$::I$ { MEMBERS };" },
    Definition {
        announcement: "struct O$;",
        type_name: "O$",
        text: "struct B$ { MEMBERS };\nstruct O$ : B$ { float more; };",
    },
    Definition {
        announcement: "template <class T> struct O$ { float a; };",
        type_name: "O$<int>",
        text: "template <> struct O$<int> { MEMBERS };",
    },
    Definition {
        announcement: "template <class T, int N> struct O$ { float a; };",
        type_name: "O$<int, 2>",
        text: "template <class T> struct O$<T, 2> { MEMBERS };",
    },
    Definition {
        announcement: "template <class T> struct O$ { struct I$ { float a; }; };\n\
                       template <> struct O$<int>::I$;",
        type_name: "O$<int>::I$",
        text: "template <> struct O$<int>::I$ { MEMBERS };",
    },
    Definition {
        announcement: "namespace d$ { template <class T> struct O; }",
        type_name: "d$::O<float>",
        text: "namespace d$ { template <> struct O<float> { MEMBERS }; }",
    },
];

/// A declaration, the type's new name, and what leads from an object of that type to the one before. `TYPE` stands for
/// the name so far, and `#` for a number of the alias's own. None needs the type to be complete.
const ALIASES: &[(&str, &str, &str)] = &[
    ("typedef TYPE A$_#;", "A$_#", ""),
    ("using A$_# = TYPE;", "A$_#", ""),
    ("namespace a$_# { typedef TYPE Named; }", "a$_#::Named", ""),
    ("template <class U> struct W$_# : U { float w$_#; };\ntypedef W$_#<TYPE > A$_#;", "A$_#", ""),
    ("template <class U = TYPE > struct W$_# { U m; };", "W$_#<>", ".m"),
    ("template <class U> struct W$_# { U m[2]; };\ntypedef W$_#<TYPE > A$_#;", "A$_#", ".m[1]"),
];

/// Declarations, and the object that they give.
const HOLDERS: &[(&str, &str)] = &[
    ("static TYPE o$;", "o$"),
    ("static TYPE o$[2];", "o$[1]"),
    ("static TYPE (o$);", "o$"),
    ("namespace h$ { static TYPE o; }", "h$::o"),
    ("struct H$ { TYPE held; };\nstatic H$ o$;", "o$.held"),
    ("struct H$ : TYPE { float own; };\nstatic H$ o$;", "o$"),
    ("struct H$ { float key; };\nstatic H$ k$;\nTYPE abs(H$ k) { return (TYPE)0; }", "abs(k$)"),
];

/// An operator's head, and a call of it on `OBJECT`.
const OPERATORS: &[(&str, &str)] = &[
    ("float operator[](int b)", "OBJECT[3]"),
    ("operator float()", "(float)OBJECT"),
    ("float operator*(float b)", "OBJECT * 2.0"),
    ("float (operator-)(float b)", "OBJECT - 2.0"),
    ("float operator<(float b)", "OBJECT < 2.0"),
];
/// DXC finds only so many of those, from the first on, in a base.
const INHERITED_OPERATORS: usize = 2;

/// Declarations that end in the static `s$`.
pub fn static_that_calls_an_operator(random: &mut Rng) -> String {
    let definition = random.choice(DEFINITIONS).unwrap();
    let mut lines = vec![definition.announcement.to_owned()];
    let mut type_name = definition.type_name.to_owned();
    let mut path = String::new();
    for number in 0..random.usize(..3) {
        let (declaration, alias, step) = random.choice(ALIASES).unwrap();
        lines.push(declaration.replace('#', &number.to_string()).replace("TYPE", &type_name));
        type_name = alias.replace('#', &number.to_string());
        path.insert_str(0, step);
    }
    let (holder, object) = random.choice(HOLDERS).unwrap();
    lines.push(definition.text.to_owned());
    lines.push(holder.replace("TYPE", &type_name));
    let text = lines.join("\n");
    let has_base = text.contains(" : ");
    let (head, call) = random.choice(if has_base { &OPERATORS[..INHERITED_OPERATORS] } else { OPERATORS }).unwrap();
    let text = text.replace("MEMBERS", &format!("float a; {head} {{ return counter += 4; }}"));
    format!("{text}\nstatic float s$ = {};", call.replace("OBJECT", &format!("{object}{path}")))
}
