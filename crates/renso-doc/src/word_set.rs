//! A constant set of words, for tests that nearly always fail.

const BUCKET_COUNT: usize = 1024;

pub(crate) struct WordSet {
    words: &'static [&'static str],
    /// One bit for each word's bucket, which saves most comparisons.
    bitset: [u8; BUCKET_COUNT / 8],
}

#[inline]
const fn get_bucket(word: &str) -> usize {
    match *word.as_bytes() {
        [.., second_last, last] => (second_last as usize * 64 + last as usize + word.len() * 89) % BUCKET_COUNT,
        _ => 0,
    }
}

impl WordSet {
    pub const fn new(words: &'static [&'static str]) -> Self {
        let (mut bitset, mut index) = ([0; BUCKET_COUNT / 8], 0);
        while index < words.len() {
            let bucket = get_bucket(words[index]);
            bitset[bucket / 8] |= 1 << (bucket % 8);
            index += 1;
        }
        Self { words, bitset }
    }

    #[inline]
    pub fn contains(&self, word: &str) -> bool {
        let bucket = get_bucket(word);
        self.bitset[bucket / 8] >> (bucket % 8) & 1 == 1 && self.words.contains(&word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_linear_search() {
        const WORDS: &[&str] = &["", "a", "同社", "同氏", "われわれ"];
        let others = ('\u{3000}'..'\u{a000}').map(|char| format!("同{char}")).chain(["b".into(), "本社".into()]);
        for word in WORDS.iter().map(|word| word.to_string()).chain(others) {
            assert_eq!(WordSet::new(WORDS).contains(&word), WORDS.contains(&word.as_str()), "{word}");
        }
    }
}
