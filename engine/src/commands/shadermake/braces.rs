//! The `{a,b}` groups that turn one line of a config into many.

/// A line as the choices at each of its places. Text outside braces has one.
pub(super) struct Braces<'a>(Vec<Vec<&'a str>>);

impl<'a> Braces<'a> {
    /// None if a `{` is not closed before the next.
    pub fn parse(mut line: &'a str) -> Option<Self> {
        let mut places = Vec::new();
        while let Some((before, rest)) = line.split_once('{') {
            let (group, after) = rest.split_once('}').filter(|(group, _)| !group.contains('{'))?;
            places.extend([vec![before], group.split(',').collect()]);
            line = after;
        }
        places.push(vec![line]);
        Some(Self(places))
    }

    /// How many lines it stands for, saturating.
    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).fold(1, usize::saturating_mul)
    }

    /// An upper bound on the bytes of one line, and on the work of making it.
    pub fn width(&self) -> usize {
        self.0.iter().map(|choices| 1 + choices.iter().map(|choice| choice.len()).max().unwrap_or(0)).sum()
    }

    /// The leftmost group changes slowest.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let count = self.count();
        (0..count).map(move |index| {
            let mut stride = count;
            let choose = |choices: &Vec<&'a str>| {
                stride /= choices.len();
                choices[index / stride % choices.len()]
            };
            self.0.iter().map(choose).collect()
        })
    }
}
