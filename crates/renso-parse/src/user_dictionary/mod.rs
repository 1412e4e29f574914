//! The user's nouns, each of which both parsers keep as one word.

mod read;
mod segment;
#[cfg(test)]
mod tests;

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::HashMap;
use renso_doc::{Categories, Category, NormalizedChar, Pos, Script, is_line_break, is_terminator, normalized};

pub use self::read::UserDictionaryError;
pub(crate) use self::segment::segment_sentence;

/// Bounds the work at each character of a text.
const MAX_WORD_LENGTH: usize = 100;
/// JUMAN's subdivisions of nouns that an entry may name among its categories.
const NOUN_SUBDIVISIONS: [&str; 6] = ["普通名詞", "サ変名詞", "固有名詞", "人名", "地名", "組織名"];
const ROOT_NODE: u32 = 0;

/// Why a word cannot be added to a [`UserDictionary`].
#[derive(Debug, thiserror::Error)]
pub enum InvalidEntry {
    /// The word has no letter or digit, has a line break, or is too long.
    #[error("expected a word of 1 to {MAX_WORD_LENGTH} characters on one line, with a letter or digit")]
    Word,
    /// This reading is not kana.
    #[error("expected a reading in kana in the column after the word, got {0:?}")]
    Reading(String),
    /// This category is unknown.
    #[error("unknown category {0:?}; expected one of {names}", names = list_category_names())]
    Category(String),
}

fn list_category_names() -> String {
    [&NOUN_SUBDIVISIONS[..], &Category::ALL.map(Category::name)].concat().join(", ")
}

struct Entry {
    /// Normalised, without white space.
    lemma: String,
    /// In hiragana.
    reading: Option<String>,
    pos: Option<Pos>,
    categories: Option<Categories>,
}

/// Nouns that the parsers keep as one word. See [`Analyser::with_user_dictionary`](crate::Analyser::with_user_dictionary).
#[derive(Default)]
pub struct UserDictionary {
    entries: Vec<Entry>,
    /// The trie's edges, from a node and a character to a node.
    edges: HashMap<(u32, char), u32>,
    /// From a trie node to an index in `entries`.
    entry_indices: HashMap<u32, usize>,
    /// Whether a word contains a character that can end a sentence.
    has_terminators: bool,
    /// Has hashed every entry so far.
    hasher: DefaultHasher,
}

/// All spaces match one another.
fn fold_space(char: char) -> char {
    if Script::of(char) == Script::Blank && !is_line_break(char) { ' ' } else { char }
}

fn parse_reading(reading: &str) -> Result<Option<String>, InvalidEntry> {
    let convert = |char| match char {
        'ァ'..='ヶ' => char::from_u32(char as u32 - 0x60),
        _ => matches!(Script::of(char), Script::Hiragana | Script::Katakana).then_some(char),
    };
    let kana = normalized(reading).replace(|char| char == '・' || Script::of(char) == Script::Blank, "");
    let hiragana = kana.chars().map(convert).collect::<Option<String>>();
    Ok(Some(hiragana.ok_or_else(|| InvalidEntry::Reading(reading.into()))?).filter(|reading| !reading.is_empty()))
}

fn parse_categories(names: &str) -> Result<(Option<Pos>, Option<Categories>), InvalidEntry> {
    let (mut pos, mut categories) = (None, None::<Categories>);
    // Normalisation composes voiced kana, but also makes ASCII full-width.
    for name in normalized(names).replace('－', "-").split('；').map(str::trim).filter(|name| !name.is_empty()) {
        if NOUN_SUBDIVISIONS.contains(&name) {
            pos = Pos::from_names("名詞", name);
            continue;
        }
        let category = Category::from_name(name).or_else(|| Category::from_name(&format!("{name}-その他")));
        categories.get_or_insert_default().0 |=
            1 << category.ok_or_else(|| InvalidEntry::Category(name.into()))? as u32;
    }
    Ok((pos, categories))
}

impl UserDictionary {
    /// Adds a noun, which replaces an earlier entry of the same word. `reading` and `categories` may be empty.
    ///
    /// `categories` is a `;`-separated list of JUMAN's categories and subdivisions of nouns, such as `人工物` or `人名`.
    pub fn add_word(&mut self, word: &str, reading: &str, categories: &str) -> Result<(), InvalidEntry> {
        let folded: String = normalized(word.trim()).chars().map(fold_space).collect();
        let parts: Vec<_> = folded.split(' ').filter(|part| !part.is_empty()).collect();
        let (spaced, lemma) = (parts.join(" "), parts.concat());
        if spaced.chars().count() > MAX_WORD_LENGTH
            || lemma.contains(is_line_break)
            || !lemma.contains(char::is_alphanumeric)
        {
            return Err(InvalidEntry::Word);
        }
        let (reading, (pos, categories)) = (parse_reading(reading)?, parse_categories(categories)?);
        for key in [&spaced, &lemma] {
            let node = self.insert_path(key);
            self.entry_indices.insert(node, self.entries.len());
            // The analyser removes the terminators of what looks like a name before it finds words.
            let node = self.insert_path(&key.replace(is_terminator, ""));
            self.entry_indices.entry(node).or_insert(self.entries.len());
        }
        self.has_terminators |= lemma.contains(is_terminator);
        (spaced, &reading, pos, categories).hash(&mut self.hasher);
        self.entries.push(Entry { lemma, reading, pos, categories });
        Ok(())
    }

    fn insert_path(&mut self, key: &str) -> u32 {
        key.chars().fold(ROOT_NODE, |node, char| {
            let new_node = self.edges.len() as u32 + 1;
            *self.edges.entry((node, char)).or_insert(new_node)
        })
    }

    /// A checksum of the entries, which identifies the dictionary within one build of the program.
    pub fn fingerprint(&self) -> u64 {
        self.hasher.finish()
    }

    /// Iterates over the words that `chars` starts with, shortest first, as their lengths and entries.
    fn iter_prefixes<'a>(&'a self, chars: &[NormalizedChar]) -> impl Iterator<Item = (usize, &'a Entry)> {
        let nodes = chars.iter().scan(ROOT_NODE, |node, item| {
            *node = *self.edges.get(&(*node, fold_space(item.char)))?;
            Some(*node)
        });
        (1..).zip(nodes).filter_map(|(length, node)| Some((length, &self.entries[*self.entry_indices.get(&node)?])))
    }
}
