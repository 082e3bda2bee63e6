//! The grammar of a root signature.

use super::keywords::*;
use super::scan::{Parsed, Scanner, error};
use super::{MAX, Parameter, ParameterKind, Range, RootSignature, StaticSampler};
use crate::base::options::{RegisterClass, Version};

const CLASSES: [RegisterClass; 4] =
    [RegisterClass::Cbv, RegisterClass::Srv, RegisterClass::Uav, RegisterClass::Sampler];
const ELEMENTS: [&str; 7] = ["CBV", "SRV", "UAV", "RootFlags", "RootConstants", "DescriptorTable", "StaticSampler"];

pub(super) fn parse(text: &str, version: Version) -> Parsed<RootSignature> {
    let mut parser = Parser { scanner: Scanner::new(text), version };
    let mut signature =
        RootSignature { version, flags: 0, flags_at: MAX, parameters: Vec::new(), samplers: Vec::new() };
    while !parser.scanner.peek().is_empty() {
        let at = parser.scanner.at();
        let element = parser.scanner.word("an element", &ELEMENTS)?;
        parser.scanner.expect("(")?;
        match ELEMENTS[element] {
            "RootFlags" if signature.flags_at != MAX => {
                return error(at, "`RootFlags` is given twice", "join the flags with `|`");
            }
            "RootFlags" => {
                (signature.flags, signature.flags_at) = (parser.scanner.flags(ROOT_FLAGS)?, at);
                parser.scanner.expect(")")?;
            }
            "RootConstants" => signature.parameters.push(parser.constants(at)?),
            "DescriptorTable" => signature.parameters.push(parser.table(at)?),
            "StaticSampler" => signature.samplers.push(parser.static_sampler(at)?),
            _ => signature.parameters.push(parser.descriptor(CLASSES[element], at)?),
        }
        if !parser.scanner.peek().is_empty() {
            parser.scanner.expect(",")?;
        }
    }
    Ok(signature)
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    version: Version,
}

impl Parser<'_> {
    /// Reads arguments in any order up to the `)`. It takes the register and `space`; `read` takes each other value.
    fn arguments(
        &mut self,
        class: RegisterClass,
        at: u32,
        names: &[&'static str],
        mut read: impl FnMut(&mut Self, &str) -> Parsed<()>,
    ) -> Parsed<Range> {
        let mut range = Range { class, register: 0, space: 0, count: 1, flags: 0, offset: MAX, at };
        let (choices, mut seen) = ([names, &["space"]].concat(), Vec::new());
        loop {
            let start = self.scanner.at();
            let is_register = self.scanner.peek().as_bytes().get(1).is_some_and(u8::is_ascii_digit);
            let name = if is_register {
                "register"
            } else {
                choices[self.scanner.word("a register or an argument", &choices)?]
            };
            if seen.contains(&name) {
                return error(start, format!("the {name} is given twice"), "remove one of the two");
            }
            seen.push(name);
            if is_register {
                range.register = self.scanner.register(class.letter())?;
            } else {
                self.scanner.expect("=")?;
                if name == "space" { range.space = self.scanner.integer()? } else { read(self, name)? }
            }
            if !self.scanner.eat(",") {
                break;
            }
        }
        self.scanner.expect(")")?;
        if seen.contains(&"register") {
            Ok(range)
        } else {
            error(at, "this element has no register", format!("add one, such as `{}0`", class.letter()))
        }
    }

    fn visibility(&mut self) -> Parsed<u32> {
        self.scanner.named("a visibility", "SHADER_VISIBILITY_", VISIBILITIES)
    }

    fn flags(&mut self, names: &Names, since: Version) -> Parsed<u32> {
        if self.version < since {
            let help = format!("remove them, or pass `-force-rootsig-ver rootsig_{}_{}`", since.0, since.1);
            return error(self.scanner.at(), format!("these flags need root signature version {since}"), help);
        }
        self.scanner.flags(names)
    }

    fn constants(&mut self, at: u32) -> Parsed<Parameter> {
        let (mut count, mut visibility) = (None, 0);
        let range = self.arguments(RegisterClass::Cbv, at, &["num32BitConstants", "visibility"], |parser, name| {
            if name == "visibility" {
                visibility = parser.visibility()?
            } else {
                count = Some(parser.scanner.integer()?)
            }
            Ok(())
        })?;
        let Some(count) = count else { return error(at, "`RootConstants` has no size", "add `num32BitConstants = N`") };
        Ok(Parameter { kind: ParameterKind::Constants(count), visibility, ranges: vec![range], at })
    }

    fn descriptor(&mut self, class: RegisterClass, at: u32) -> Parsed<Parameter> {
        let (mut flags, mut visibility) = (0, 0);
        let range = self.arguments(class, at, &["flags", "visibility"], |parser, name| {
            if name == "visibility" {
                visibility = parser.visibility()?
            } else {
                flags = parser.flags(&RANGE_FLAGS[..3], Version(1, 1))?
            }
            Ok(())
        })?;
        Ok(Parameter { kind: ParameterKind::Descriptor, visibility, ranges: vec![Range { flags, ..range }], at })
    }

    fn table(&mut self, at: u32) -> Parsed<Parameter> {
        let (mut ranges, mut visibility) = (Vec::new(), None);
        loop {
            let start = self.scanner.at();
            match CLASSES.get(self.scanner.word("a range", &["CBV", "SRV", "UAV", "Sampler", "visibility"])?) {
                Some(&class) => ranges.push(self.range(class, start)?),
                None if visibility.is_some() => {
                    return error(start, "the visibility is given twice", "remove one of the two");
                }
                None => visibility = Some(self.scanner.expect("=").and_then(|()| self.visibility())?),
            }
            if !self.scanner.eat(",") {
                self.scanner.expect(")")?;
                return Ok(Parameter { kind: ParameterKind::Table, visibility: visibility.unwrap_or(0), ranges, at });
            }
        }
    }

    fn range(&mut self, class: RegisterClass, at: u32) -> Parsed<Range> {
        self.scanner.expect("(")?;
        let (mut count, mut offset, mut flags) = (1, MAX, 0);
        let range = self.arguments(class, at, &["numDescriptors", "offset", "flags"], |parser, name| {
            let mut number = |word| if parser.scanner.eat(word) { Ok(MAX) } else { parser.scanner.integer() };
            match name {
                "numDescriptors" => count = number("unbounded")?,
                "offset" => offset = number("DESCRIPTOR_RANGE_OFFSET_APPEND")?,
                _ => flags = parser.flags(RANGE_FLAGS, Version(1, 1))?,
            }
            Ok(())
        })?;
        Ok(Range { count, offset, flags, ..range })
    }

    fn filter(&mut self) -> Parsed<u32> {
        let word = self.scanner.peek().to_ascii_uppercase();
        let (prefix, reduction) =
            FILTER_PREFIXES.iter().find(|(prefix, _)| word.starts_with(prefix)).unwrap_or(&("FILTER_", 0));
        Ok(reduction | self.scanner.named("a filter", prefix, FILTERS)?)
    }

    fn static_sampler(&mut self, at: u32) -> Parsed<StaticSampler> {
        let (mut filter, mut address, mut bias, mut anisotropy) = (ANISOTROPIC, [WRAP; 3], 0.0, 16);
        let (mut comparison, mut border, mut lods) = (LESS_EQUAL, OPAQUE_WHITE, [0.0, f32::MAX]);
        let (mut visibility, mut flags) = (0, 0);
        let names = [
            "filter",
            "addressU",
            "addressV",
            "addressW",
            "mipLODBias",
            "maxAnisotropy",
            "comparisonFunc",
            "borderColor",
            "minLOD",
            "maxLOD",
            "visibility",
            "flags",
        ];
        let range = self.arguments(RegisterClass::Sampler, at, &names, |parser, name| {
            let scanner = &mut parser.scanner;
            match name {
                "filter" => filter = parser.filter()?,
                "mipLODBias" => bias = scanner.float()?,
                "maxAnisotropy" => anisotropy = scanner.integer()?,
                "comparisonFunc" => comparison = scanner.named("a comparison", "COMPARISON_", COMPARISONS)?,
                "borderColor" => border = scanner.named("a border colour", "STATIC_BORDER_COLOR_", BORDER_COLORS)?,
                "minLOD" | "maxLOD" => lods[usize::from(name == "maxLOD")] = scanner.float()?,
                "visibility" => visibility = parser.visibility()?,
                "flags" => flags = parser.flags(SAMPLER_FLAGS, Version(1, 2))?,
                _ => {
                    let axis = usize::from(name == "addressV") + 2 * usize::from(name == "addressW");
                    address[axis] = scanner.named("an address mode", "TEXTURE_ADDRESS_", ADDRESS_MODES)?;
                }
            }
            Ok(())
        })?;
        Ok(StaticSampler {
            range: Range { flags, ..range },
            visibility,
            filter,
            address,
            bias,
            anisotropy,
            comparison,
            border,
            lods,
        })
    }
}
