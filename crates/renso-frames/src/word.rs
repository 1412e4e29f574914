//! The headword form and the classes of a base phrase. The builder and the resolver must use the same ones.

use renso_doc::{BasePhraseView, Categories, Category, Document, EntityClass, Morpheme, Pos, Voice};
use serde::{Deserialize, Serialize};

/// The kind of a headword. A word has a separate entry for each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A noun, with nominal frames.
    Noun,
    /// A verb, an adjective, or a noun with する or a copula.
    Predicate,
}

/// The key of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Headword<'a> {
    /// Whether the word is a noun or a predicate.
    pub kind: Kind,
    /// The form that [`append_noun_form`] or [`append_predicate_form`] produces.
    pub word: &'a str,
}

impl Headword<'_> {
    /// The hash by which the entries of a frame file are sorted.
    pub fn key(self) -> u32 {
        (Self::compute_sort_key(self.kind, self.word.as_bytes()) >> 32) as u32
    }

    /// Returns a hash that sorts as [`key`](Self::key) does, and also orders the words whose keys collide.
    #[inline]
    pub fn compute_sort_key(kind: Kind, word: &[u8]) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(word, kind as u64).rotate_left(32)
    }
}

/// The number of JUMAN categories and IREX classes together.
pub const CLASS_COUNT: usize = Category::ALL.len() + EntityClass::ALL.len();

/// The classes that generalise a noun, one bit each: categories first, then named-entity classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Classes(pub u32);

impl Classes {
    /// Returns the classes of a base phrase's head.
    #[inline]
    pub fn of(base_phrase: &BasePhraseView) -> Self {
        Self::from_words(strip_affixes(base_phrase))
    }

    /// Each rule overrides the one before it. Branches on them would be unpredictable.
    #[inline(always)]
    fn from_words(words: &[Morpheme]) -> Self {
        let (first, head) = (&words[0], &words[words.len() - 1]);
        let rules = [
            (first.tag.pos == Pos::Numeral, Self::category(Category::Quantity)),
            (head.tag.pos == Pos::TemporalNoun, Self::category(Category::Time)),
            (head.categories.0 != 0, Self(head.categories.0)),
            (head.tag.pos == Pos::PersonName, Self::entity(EntityClass::Person)),
            (head.tag.pos == Pos::PlaceName, Self::entity(EntityClass::Location)),
            (head.tag.pos == Pos::OrganizationName, Self::entity(EntityClass::Organization)),
            (head.entity.is_some(), Self::entity(head.entity.unwrap_or(EntityClass::Person))),
        ];
        rules.into_iter().fold(Self::default(), |previous, (applies, classes)| {
            std::hint::select_unpredictable(applies, classes, previous)
        })
    }

    /// Returns the set that contains only `category`.
    pub const fn category(category: Category) -> Self {
        Self(1 << category as u32)
    }

    /// Returns the set that contains only the named-entity `class`.
    pub const fn entity(class: EntityClass) -> Self {
        Self(1 << (Category::ALL.len() + class as usize))
    }

    /// Returns the union of the sets.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Returns whether the sets have a common class.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The JUMAN categories in the set.
    pub fn categories(self) -> Categories {
        Categories(self.0 & ((1 << Category::ALL.len()) - 1))
    }

    /// Iterates over the class indices, which are below [`CLASS_COUNT`].
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let bits =
            std::iter::successors(Some(self.0 & ((1 << CLASS_COUNT) - 1)), |bits| Some(bits & bits.wrapping_sub(1)));
        bits.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
    }

    /// Returns the name of a class index, such as `CT:人` or `NE:PERSON`.
    pub fn name(class: usize) -> String {
        match Category::ALL.get(class) {
            Some(category) => format!("CT:{}", category.name()),
            None => format!("NE:{}", EntityClass::ALL[class - Category::ALL.len()].name()),
        }
    }
}

/// Returns the content of a base phrase without honorific and plural affixes.
#[inline(always)]
fn strip_affixes<'a>(base_phrase: &BasePhraseView<'a>) -> &'a [Morpheme] {
    let BasePhraseView { document, content: mut words, .. } = *base_phrase;
    if let [first, rest @ ..] = words
        && !rest.is_empty()
        && matches!(&document[first.surface], "お" | "ご" | "御" | "各" | "約")
    {
        words = rest;
    }
    while let [rest @ .., last] = words
        && !rest.is_empty()
        && matches!(
            &document[last.surface],
            "さん" | "様" | "さま" | "ちゃん" | "くん" | "君" | "氏" | "たち" | "達" | "ら" | "等" | "ども"
        )
    {
        words = rest;
    }
    words
}

/// Returns the representative form without its reading, so that りんご and 林檎 are one word.
#[inline(always)]
fn get_written_form<'a>(document: &'a Document, word: &Morpheme) -> &'a str {
    let representative = &document[word.representative];
    match representative.bytes().position(|byte| byte == b'/') {
        Some(end) => &representative[..end],
        None if word.tag.conjugation == 0 => &document[word.surface],
        None => &document[word.lemma],
    }
}

/// Appends the noun headword of a base phrase to `output`. Every number becomes ＃.
#[inline]
pub fn append_noun_form(base_phrase: &BasePhraseView, output: &mut String) {
    append_noun_words(base_phrase.document, strip_affixes(base_phrase), output);
}

/// As [`append_noun_form`], and returns [`Classes::of`] the base phrase. It is faster than the two calls.
#[inline(always)]
pub fn append_classified_noun_form(base_phrase: &BasePhraseView, output: &mut String) -> Classes {
    let words = strip_affixes(base_phrase);
    append_noun_words(base_phrase.document, words, output);
    Classes::from_words(words)
}

#[inline(always)]
fn append_noun_words(document: &Document, words: &[Morpheme], output: &mut String) {
    for word in words {
        output.push_str(match word.tag.pos {
            Pos::Numeral if output.ends_with('＃') => "",
            Pos::Numeral => "＃",
            _ if word.tag.conjugation != 0 => &document[word.surface],
            _ => get_written_form(document, word),
        });
    }
}

/// Appends the headword of the compound noun that a base phrase forms with the previous one. Returns whether there is
/// one.
pub fn append_compound_form(base_phrase: &BasePhraseView, output: &mut String) -> bool {
    let first = base_phrase.previous_in_compound().filter(BasePhraseView::is_nominal);
    first.inspect(|first| [first, base_phrase].into_iter().for_each(|part| append_noun_form(part, output))).is_some()
}

/// Replaces `output` with the result of [`append_compound_form`], given the headwords of the two parts.
pub fn join_noun_forms(modifier: &str, head: &str, output: &mut String) {
    output.clear();
    output.extend([modifier, head.strip_prefix('＃').filter(|_| modifier.ends_with('＃')).unwrap_or(head)]);
}

/// Appends the predicate headword of a base phrase, including its voice. Returns whether it can be a predicate.
pub fn append_predicate_form(base_phrase: &BasePhraseView, output: &mut String) -> bool {
    let (document, head) = (base_phrase.document, base_phrase.head());
    let inflected = base_phrase.function_words.iter().find(|word| word.tag.conjugation != 0);
    match (head.tag.pos, inflected) {
        (Pos::Verb | Pos::Adjective, _) => output.push_str(get_written_form(document, head)),
        (Pos::ActionNoun, None) => output.extend([get_written_form(document, head), "する"]),
        (_, None) => return false,
        (_, Some(ending)) => {
            append_noun_form(base_phrase, output);
            output.push_str(match ending.tag.pos {
                Pos::Copula | Pos::Auxiliary if head.tag.pos == Pos::ActionNoun => "する",
                Pos::Copula | Pos::Auxiliary => "だ",
                _ if &document[ending.lemma] == "いたす" => "する",
                _ => get_written_form(document, ending),
            });
        }
    }
    output.push_str(match base_phrase.voice() {
        Voice::Active => "",
        Voice::Passive => "+受身",
        Voice::Causative => "+使役",
    });
    true
}
