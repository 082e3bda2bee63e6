//! ShaderMake's option syntax, which its command line and its config lines share.

use crate::base::text::suggest;

/// The options that may be given, each as its long name and perhaps a letter.
pub struct Grammar {
    pub switches: &'static [&'static str],
    pub valued: &'static [&'static str],
    pub letters: &'static [(char, &'static str)],
}

/// The options that were given.
#[derive(Debug, Default)]
pub struct Parsed {
    switches: Vec<&'static str>,
    values: Vec<(&'static str, String)>,
    pub strays: Vec<String>,
}

impl Grammar {
    pub fn parse(&self, words: &[String]) -> Result<Parsed, String> {
        let mut parsed = Parsed::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word == "--" {
                parsed.strays.extend(words.by_ref().cloned());
            } else if let Some(long) = word.strip_prefix("--") {
                self.long(long, &mut words, &mut parsed)?;
            } else if let Some(cluster) = word.strip_prefix('-').filter(|cluster| !cluster.is_empty()) {
                self.cluster(cluster, &mut words, &mut parsed)?;
            } else {
                parsed.strays.push(word.clone());
            }
        }
        Ok(parsed)
    }

    fn long(&self, text: &str, rest: &mut std::slice::Iter<String>, parsed: &mut Parsed) -> Result<(), String> {
        let (name, joined) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let find = |names: &[&'static str], name: &str| names.iter().copied().find(|known| *known == name);
        if let Some(name) = find(self.valued, name) {
            parsed.values.push((name, value_of(name, joined, rest)?));
        } else if let Some(name) = find(self.switches, name) {
            parsed.switches.push(name);
        } else if let Some(name) = name.strip_prefix("no-").and_then(|name| find(self.switches, name)) {
            parsed.switches.retain(|set| *set != name);
        } else {
            let hint = suggest(name, &[self.valued, self.switches].concat());
            return Err(format!("there is no option `--{name}`; {hint}"));
        }
        Ok(())
    }

    fn cluster(&self, text: &str, rest: &mut std::slice::Iter<String>, parsed: &mut Parsed) -> Result<(), String> {
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            let known = self.letters.iter().find(|known| known.0 == letter);
            let &(_, name) = known.ok_or_else(|| format!("there is no option `-{letter}`"))?;
            if self.valued.contains(&name) {
                let joined = Some(letters.as_str()).filter(|joined| !joined.is_empty());
                parsed.values.push((name, value_of(name, joined, rest)?));
                break;
            }
            parsed.switches.push(name);
        }
        Ok(())
    }
}

fn value_of(name: &str, joined: Option<&str>, rest: &mut std::slice::Iter<String>) -> Result<String, String> {
    joined.map(String::from).or_else(|| rest.next().cloned()).ok_or_else(|| format!("`--{name}` needs a value"))
}

impl Parsed {
    pub fn has(&self, switch: &str) -> bool {
        self.switches.contains(&switch)
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.values.iter().filter(|given| given.0 == name).map(|given| given.1.clone()).collect()
    }

    pub fn last(&self, name: &str) -> Option<String> {
        self.values.iter().rfind(|given| given.0 == name).map(|given| given.1.clone())
    }

    /// Written as in C: decimal, hexadecimal or octal.
    pub fn integer(&self, name: &str) -> Result<Option<i64>, String> {
        let Some(text) = self.last(name) else { return Ok(None) };
        let (sign, digits) = text.strip_prefix('-').map_or((1, text.as_str()), |digits| (-1, digits));
        let number = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        let number = number.map_err(|_| format!("`--{name}` needs an integer, and `{text}` is none"))?;
        Ok(Some(sign * i64::from(number)))
    }

    pub fn optimization(&self) -> Result<Option<i64>, String> {
        Ok(self.integer("optimization")?.map(|level| if (0..=3).contains(&level) { level } else { 3 }))
    }

    pub fn model(&self) -> Result<Option<String>, String> {
        match self.last("shaderModel") {
            Some(text) if model_number(&text).is_none() => Err(format!("`{text}` is not a shader model such as `6_5`")),
            model => Ok(model),
        }
    }

    /// ShaderMake leaves raw compiler options for the system's shell to split.
    pub fn raw_words(&self, name: &str) -> Result<Vec<String>, String> {
        let split = |text: &String| {
            let words = if cfg!(windows) { Some(words(text)) } else { shlex::split(text) };
            words.ok_or_else(|| format!("a quote is not closed in `--{name} {text}`"))
        };
        Ok(self.all(name).iter().map(split).collect::<Result<Vec<_>, _>>()?.concat())
    }
}

pub(super) fn model_number(text: &str) -> Option<(u16, u16)> {
    let number = |digits: &str| {
        let is_plain = digits.len() <= 4 && digits.bytes().all(|byte| byte.is_ascii_digit());
        if is_plain { digits.parse().ok() } else { None }
    };
    let (major, minor) = text.split_once('_')?;
    number(major).zip(number(minor))
}

/// Splits at the spaces outside double quotes.
pub(super) fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let pieces = line.split(|character| {
        is_quoted ^= character == '"';
        character == ' ' && !is_quoted
    });
    pieces.map(|piece| piece.replace('"', "")).filter(|word| !word.is_empty()).collect()
}
