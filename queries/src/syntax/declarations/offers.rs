//! What a declaration offers to the ones after it. The typed model binds names by this.

use smallvec::SmallVec;

use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::Item;

#[derive(Debug, Default)]
pub struct Offers {
    /// The names that lookup may find in it, sorted. Every word of what was not understood is among them.
    pub names: SmallVec<[Symbol; 2]>,
    /// Those of its structs that a later declaration may define or specialize.
    pub open_structs: Vec<Symbol>,
    /// Its body is typed anew for each user, so all of it counts as its head.
    pub is_template: bool,
    pub has_using_namespace: bool,
    /// Whether it may define an operator outside a struct.
    pub has_free_operator: bool,
}

impl Offers {
    /// `head` is the declaration's tokens without the body of a function.
    pub(super) fn new(items: &[Item], head: &[Symbol]) -> Self {
        let mut offers = Self { is_template: head.contains(&sym::TEMPLATE), ..Self::default() };
        offers.add_items(items, head);
        // The parser keeps no trace of the struct that `typedef struct S T;` declares.
        for words in head.windows(3) {
            if let [sym::STRUCT | sym::CLASS, name, next] = *words
                && name.is_identifier()
                && next.is_identifier()
            {
                offers.names.push(name);
                offers.open_structs.push(name);
            }
        }
        offers.names.sort_unstable();
        offers.names.dedup();
        offers
    }

    pub fn has(&self, name: Symbol) -> bool {
        self.names.binary_search(&name).is_ok()
    }

    fn add_items(&mut self, items: &[Item], head: &[Symbol]) {
        for item in items {
            match item {
                Item::Namespace(_, inner) if super::parse::innermost(inner).is_some() => self.add_items(inner, head),
                // Only the empty copy that stands for the opening of a namespace declares its name.
                Item::Namespace(name, inner) => {
                    self.names.push(*name);
                    self.add_items(inner, head);
                }
                Item::Variable(variable) => self.names.push(variable.name),
                // A definition such as `A::f` has been declared before.
                Item::Function(function) if !function.owner.is_empty() => {}
                Item::Function(function) => {
                    self.names.push(function.name);
                    self.has_free_operator |= !function.name.is_identifier();
                }
                Item::Record(record) => {
                    self.names.push(record.name);
                    if record.items.is_none() || record.template.is_some() {
                        self.open_structs.push(record.name);
                    }
                }
                Item::Alias(alias) => self.names.push(alias.variable.name),
                Item::Enum(enumeration) => {
                    self.names.push(enumeration.name);
                    let members = enumeration.members.iter().filter(|_| !enumeration.scoped);
                    self.names.extend(members.map(|member| member.name));
                }
                Item::Buffer(buffer) => self.add_items(&buffer.items, head),
                Item::Using(path) => self.names.push(path.name()),
                Item::UsingNamespace(_) => self.has_using_namespace = true,
                Item::Opaque(opaque) => {
                    let words = head.get(opaque.tokens.clone()).unwrap_or_default();
                    self.names.extend(words.iter().copied().filter(|word| word.is_identifier()));
                    self.has_free_operator |= words.contains(&sym::OPERATOR);
                }
                Item::Ignored => {}
            }
        }
    }
}
