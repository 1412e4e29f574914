//! The name that a single mention gives its entity.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::bracket::{find_bracket_pairs, remove_readings};
use crate::word_set::WordSet;
use crate::{Category, Document, EntityClass, Morpheme, Pos};

const MAX_NAME_MORPHEMES: usize = 24;
/// A longer phrase is noise, and repeating it on each link of its entity would take quadratic space.
const MAX_NAME_BYTES: usize = 256;
const MAX_GLOSS_BYTES: usize = 1024;

/// JUMAN tags these pronouns as common nouns.
pub(crate) const THIRD_PERSON_PRONOUNS: WordSet = WordSet::new(&["彼", "彼女", "彼ら", "彼等", "彼女ら", "彼女たち"]);
#[rustfmt::skip]
const OTHER_PRONOUNS: WordSet = WordSet::new(&[
    "私", "わたし", "わたくし", "あたし", "僕", "ぼく", "俺", "おれ", "我々", "われわれ", "私たち", "私達", "僕ら",
    "あなた", "貴方", "君", "きみ", "お前", "おまえ", "自分", "自身", "自ら", "自分自身", "自体", "本人", "両者",
    "前者", "後者", "双方", "誰", "何", "もの", "こと", "ところ", "他", "ほか", "一つ", "ひとつ", "一方",
]);
/// Nouns that refer to an earlier mention, like the compounds of 同.
#[rustfmt::skip]
const ANAPHORIC_NOUNS: WordSet = WordSet::new(&[
    "同社", "同氏", "同国", "同市", "同県", "同町", "同村", "同区", "同校", "同省", "同庁", "同署", "同紙", "同誌",
    "同書", "同作", "同法", "同党", "同寺", "同店", "同駅", "同行", "同局", "同地", "同島", "同州", "同園", "同館",
    "同会", "同大", "同団体", "本作", "本作品", "本書", "同曲", "同船", "同機", "同艦", "同藩", "同家", "同賞",
    "同所", "同院", "当駅", "当寺", "当線", "当山", "本級", "本県", "本市", "本校", "本学", "本曲",
]);
/// After a person's name, these denote somebody else or a group.
const RELATIVE_SUFFIXES: &[&str] = &[
    "夫人", "夫妻", "夫婦", "兄弟", "姉妹", "親子", "父子", "一家", "一族", "家", "派", "ら", "たち", "達", "側", "軍",
    "方",
];
/// The last characters of organisations that are not companies.
const INSTITUTION_SUFFIXES: [char; 17] =
    ['省', '庁', '署', '警', '察', '府', '党', '会', '局', '学', '校', '軍', '裁', '盟', '隊', '課', '議'];
/// These modify the predicate, even where no comma separates them from a noun.
#[rustfmt::skip]
const ADVERBIAL_TIME_NOUNS: &[&str] = &[
    "今日", "きょう", "本日", "昨日", "きのう", "一昨日", "おととい", "明日", "あした", "明後日", "先日", "後日", "翌日", "同日", "今朝", "翌朝",
    "昨夜", "昨晩", "今夜", "今晩", "今週", "先週", "来週", "翌週", "今月", "先月", "来月", "今年", "去年", "昨年", "来年", "翌年", "最近",
    "今", "今回", "今度", "以前", "当時", "当初", "その後", "普段", "先ほど", "さっき",
];
/// These suffixes relate to an entity, and are not part of its name: ホテル内, 山田自身.
const NON_NAME_SUFFIXES: &[&str] = &["内", "中", "等", "自身", "自体", "本人"];
const HONORIFICS: &[&str] = &["氏", "さん", "様", "さま", "君", "くん", "ちゃん", "殿"];

/// How informative a mention is, in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NameKind {
    /// Not a noun phrase.
    NonNominal,
    /// それ, 彼, 同社, or a formal noun.
    Pronoun,
    /// A number, a date or a time.
    Quantity,
    Common,
    /// A common noun that a proper noun qualifies, such as 東京本社.
    Qualified,
    Proper,
}

/// A candidate for an entity's name.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    /// A byte range of the text.
    pub bytes: Range<usize>,
    /// A personal name without its title. It is empty for other names.
    personal_bytes: Range<usize>,
    /// The topic or a speaker's name. It replaces `bytes`, and outranks every name from the text.
    pub label: Option<Arc<str>>,
    pub kind: NameKind,
    /// The byte offset of the head, which identifies the base phrase.
    pub head_offset: usize,
    /// Whether the text opens with this name as its topic.
    pub is_primary: bool,
    pub is_person: bool,
    /// Whether a title or an honorific follows a personal name.
    pub has_title: bool,
    entity_class: Option<EntityClass>,
    rank: Rank,
}

/// Orders names of one kind. The earliest name wins a tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_argument: bool,
    is_whole_phrase: bool,
    /// In characters, without a person's title.
    length: usize,
}

impl Name {
    pub fn get_text<'a>(&self, document: &'a Document) -> Cow<'a, str> {
        match &self.label {
            Some(label) => label.to_string().into(),
            None => remove_readings(&document.text[self.bytes.clone()]),
        }
    }

    /// Returns the name without its title, if it is a person's.
    pub fn get_personal_name<'a>(&self, document: &'a Document) -> Option<Cow<'a, str>> {
        (!self.personal_bytes.is_empty()).then(|| remove_readings(&document.text[self.personal_bytes.clone()]))
    }

    pub fn outranks(&self, other: &Self) -> bool {
        other.label.is_none() && (self.label.is_some() || (self.kind, self.rank) > (other.kind, other.rank))
    }

    /// Returns whether 同 and `suffix` can refer to this name.
    pub fn agrees_with_suffix(&self, document: &Document, suffix: &str) -> bool {
        let text = self.get_text(document);
        text.ends_with(suffix)
            || match suffix {
                "氏" => self.is_person,
                "社" => self.entity_class == Some(EntityClass::Organization) && !text.ends_with(INSTITUTION_SUFFIXES),
                "団体" | "紙" | "誌" => self.entity_class == Some(EntityClass::Organization),
                "国" | "地" => self.entity_class == Some(EntityClass::Location),
                "作" | "作品" | "書" | "曲" => text.starts_with(['『', '「']),
                _ => false,
            }
    }
}

fn is_proper(word: &Morpheme) -> bool {
    use EntityClass::{Artifact, Location, Organization, Person};
    word.tag.pos.is_name() || matches!(word.entity, Some(Organization | Person | Location | Artifact))
}

fn is_person_name(word: &Morpheme) -> bool {
    word.entity.map_or(word.tag.pos == Pos::PersonName, |class| class == EntityClass::Person)
}

/// Returns the start of the identifier, such as `Array.from`, that the parser split at byte `start`.
fn extend_identifier(text: &str, start: usize) -> usize {
    const MAX_PREFIX_BYTES: usize = 32;
    let is_identifier = |byte: &u8| byte.is_ascii_alphanumeric() || b"._:#-".contains(byte);
    let (prefix, rest) = text.as_bytes().split_at(start);
    let length = prefix.iter().rev().take(MAX_PREFIX_BYTES).take_while(|byte| is_identifier(byte)).count();
    let is_split =
        rest.first().is_some_and(u8::is_ascii_alphabetic) && !(prefix.ends_with(b":") && !prefix.ends_with(b"::"));
    if is_split { start - length } else { start }
}

impl Document {
    pub(crate) fn create_name(&self, base_phrase: usize) -> Name {
        self.create_name_from(base_phrase, self.get_name_morphemes(base_phrase))
    }

    /// `morphemes` are the result of [`get_name_morphemes`](Self::get_name_morphemes).
    pub(crate) fn create_name_from(&self, base_phrase: usize, morphemes: Range<usize>) -> Name {
        let view = self.base_phrase_view(base_phrase);
        let head = view.head();
        let (kind, person) =
            (self.classify_name(base_phrase, morphemes.clone()), self.find_person_name(morphemes.clone()));
        let counted = self.source(person.clone().unwrap_or(morphemes.clone()));
        let (is_proper, is_headword) = (kind == NameKind::Proper, self.is_headword(base_phrase));
        let Range { start, end } = self.span(morphemes.clone());
        // The named entity can include a title or a country: 山田太郎チェアマン.
        let is_personal =
            |word: &Morpheme| word.tag.pos != Pos::PlaceName && !word.categories.contains(Category::Person);
        let is_topic = || {
            self.text[end..].trim_start_matches([' ', '　']).starts_with(['は', '(', '（'])
                || self.text[end..].starts_with("とは")
        };
        Name {
            bytes: extend_identifier(&self.text, start)..end,
            personal_bytes: match &person {
                _ if is_headword => start..end,
                Some(person) if is_personal(&self.morphemes[person.end - 1]) => self.span(person.clone()),
                _ => 0..0,
            },
            label: None,
            is_primary: start == 0 && is_topic() && kind >= NameKind::Common,
            kind,
            head_offset: head.span.start,
            is_person: person.is_some() || head.categories.contains(Category::Person) || is_headword,
            has_title: person.as_ref().is_some_and(|person| person.end < morphemes.end),
            entity_class: head.entity.or((head.tag.pos == Pos::OrganizationName).then_some(EntityClass::Organization)),
            rank: Rank {
                is_argument: is_proper || !view.is_predicate(),
                is_whole_phrase: is_proper || !self.is_inside_compound(base_phrase),
                length: if is_headword {
                    usize::MAX
                } else {
                    counted.chars().filter(|char| !char.is_whitespace()).count()
                },
            },
        }
    }

    /// Returns the morphemes of the name that ends in `base_phrase`: a title, a named entity or a compound.
    pub(crate) fn get_name_morphemes(&self, base_phrase: usize) -> Range<usize> {
        if let Some(end) = self.find_headword_end(base_phrase) {
            return 0..end;
        }
        let Range { start, end } = self.mention_range(base_phrase);
        if let Some(title) = self.find_title(base_phrase) {
            return title;
        }
        let index = self.named_entities.partition_point(|entity| entity.morphemes.end <= start);
        // An organisation's name is complete without the nouns before it.
        let organization = self
            .named_entities
            .get(index)
            .filter(|entity| entity.class == EntityClass::Organization && entity.morphemes.end == end);
        let start = organization.map_or(start, |entity| entity.morphemes.start.max(start));
        let entity = self.named_entities.get(index).map(|entity| &entity.morphemes);
        let entity = entity.filter(|entity| entity.end <= end && entity.len() <= MAX_NAME_MORPHEMES);
        let start = entity.map_or(start, |entity| entity.start.min(start));
        let last = &self.morphemes[end - 1];
        let has_suffix = end - start > 1
            && NON_NAME_SUFFIXES.contains(&&self[last.surface])
            && last.entity.is_none()
            && self[self.morphemes[end - 2].surface].chars().count() + (end - start) > 3;
        let end = end - usize::from(has_suffix);
        // The parser coordinates the abbreviations in 日米安全保障条約, which cuts the compound.
        let is_abbreviation = |&index: &usize| {
            let word = &self.morphemes[index];
            word.tag.pos == Pos::PlaceName && self[word.surface].chars().count() == 1
        };
        let is_cut = end - start > 1 && is_abbreviation(&start);
        let first =
            self.base_phrases[self.phrases[self.base_phrases[base_phrase].phrase].base_phrases.start].morphemes.start;
        let start =
            (first..start).rev().take(4).take_while(|index| is_cut && is_abbreviation(index)).last().unwrap_or(start);
        let start = start + self.count_time_prefix(&self.morphemes[start..end]);
        // The compound may start with a description: 歌手・山田太郎.
        let is_description = |word: &Morpheme| {
            !is_proper(word) && matches!(word.tag.pos, Pos::CommonNoun | Pos::ActionNoun | Pos::NounSuffix)
        };
        let separator = (start + 1..end - 1).find(|&index| !is_description(&self.morphemes[index])).filter(|&index| {
            &self[self.morphemes[index].surface] == "・"
                && is_description(&self.morphemes[start])
                && is_proper(&self.morphemes[index + 1])
        });
        let start = separator.map_or(start, |index| index + 1);
        self.find_person_name(start..end).map_or(start, |person| person.start)..end
    }

    /// Returns whether `base_phrase` ends a noun that opens the text and has a reading, as in an encyclopedia.
    pub(crate) fn is_headword(&self, base_phrase: usize) -> bool {
        self.find_headword_end(base_phrase).is_some()
    }

    /// Returns the morpheme after the headword, if it ends in `base_phrase`. The parser may take the end of an unknown
    /// name for a particle, so the parenthesis decides.
    #[inline]
    fn find_headword_end(&self, base_phrase: usize) -> Option<usize> {
        let phrase = &self.base_phrases[base_phrase];
        if phrase.morphemes.start >= MAX_NAME_MORPHEMES || phrase.sentence > 0 || self.morphemes[0].span.start > 0 {
            return None;
        }
        self.find_opening_headword_end(base_phrase)
    }

    /// As [`find_headword_end`](Self::find_headword_end), for a base phrase near the start of the text.
    fn find_opening_headword_end(&self, base_phrase: usize) -> Option<usize> {
        let phrase = &self.base_phrases[base_phrase];
        let get_surface = |index: usize| &self[self.morphemes[index].surface];
        let opening = (0..self.sentences.first()?.morphemes.end.min(MAX_NAME_MORPHEMES))
            .find(|&index| get_surface(index) == "（")?;
        let end = (0..opening).rfind(|&index| self.morphemes[index].tag.pos != Pos::Blank)? + 1;
        if !phrase.morphemes.contains(&(end - 1)) || end <= self.content(base_phrase).start {
            return None;
        }
        let (name, rest) = (self.source(0..end), &self.text[self.morphemes[opening].span.start..]);
        let pairs = find_bracket_pairs(rest, 0..rest.floor_char_boundary(MAX_GLOSS_BYTES));
        let gloss = pairs.first()?;
        let has_reading = rest[gloss.inner.clone()].starts_with(|char| matches!(char, 'ぁ'..='ゖ'));
        // A foreign name has its original spelling or its dates instead.
        let is_defined =
            ["は、", "とは"].iter().any(|particle| rest[gloss.outer.end..].trim_start().starts_with(particle))
                && self.is_nominal(self.sentences[0].base_phrases.end - 1);
        let is_title = name.starts_with('『') && name.ends_with('』');
        let is_noun_phrase = !name.contains(['、', '「', '『'])
            && (0..end).all(|index| !matches!(get_surface(index), "は" | "が" | "を"));
        ((has_reading || is_defined) && (is_title || is_noun_phrase)).then_some(end)
    }

    /// Returns the number of morphemes at the start of `words` that say when, as in 昨日ラーメン屋 or 3日トヨタ.
    fn count_time_prefix(&self, words: &[Morpheme]) -> usize {
        let is_time = |word: &&Morpheme| match word.entity {
            Some(class) => matches!(class, EntityClass::Date | EntityClass::Time),
            None => word.tag.pos == Pos::TemporalNoun,
        };
        let count = words.iter().take_while(is_time).count();
        let Some(next) =
            words.get(count).filter(|next| count > 0 && (next.tag.pos.is_noun() || next.tag.pos.is_prefix()))
        else {
            return 0;
        };
        // A date or a season can be part of a name: 1990年大会, 夏野菜.
        let is_adverbial = ADVERBIAL_TIME_NOUNS.contains(&&self[words[0].surface])
            || (is_proper(next) && (words[0].entity.is_none() || &self[words[count - 1].surface] == "日"));
        if is_adverbial { count } else { 0 }
    }

    /// Returns the morphemes of the title that ends in `base_phrase`, with its brackets.
    fn find_title(&self, base_phrase: usize) -> Option<Range<usize>> {
        let (content, get_surface) = (self.content(base_phrase), |index: usize| &self[self.morphemes[index].surface]);
        let mut rest = content.end..self.base_phrases[base_phrase].morphemes.end;
        let closing = rest.find(|&index| matches!(get_surface(index), "』" | "」"))?;
        let is_title = get_surface(closing) == "』";
        let first = self.sentences[self.base_phrases[base_phrase].sentence].morphemes.start;
        let opening = (closing.saturating_sub(MAX_NAME_MORPHEMES).max(first)..content.start)
            .rfind(|&index| get_surface(index) == if is_title { "『" } else { "「" })?;
        // 「」 also holds speech, and a single compound needs no brackets.
        let is_phrase = closing == content.end
            && self.is_nominal(base_phrase)
            && opening + 1 < self.mention_range(base_phrase).start;
        (is_title || is_phrase).then_some(opening..closing + 1)
    }

    /// Returns whether `base_phrase` is the start of a longer name, such as the family name of a full name.
    pub(crate) fn is_name_fragment(&self, base_phrase: usize) -> bool {
        let (end, class) = (self.content(base_phrase).end, self.head(base_phrase).entity);
        let continues = |next: &Morpheme| next.tag.pos == Pos::Blank || (class.is_some() && next.entity == class);
        self.is_inside_compound(base_phrase)
            && !self.is_headword(base_phrase)
            && self.morphemes.get(end).is_some_and(continues)
    }

    /// Returns the 社 of 同社, if `morphemes` are such a noun.
    pub(crate) fn find_anaphoric_suffix(&self, morphemes: Range<usize>) -> Option<&str> {
        let (words, text) = (&self.morphemes[morphemes.clone()], self.source(morphemes));
        let has_prefix = matches!(words, [prefix, noun] | [prefix, noun, _]
            if &self[prefix.surface] == "同" && !matches!(noun.tag.pos, Pos::Numeral | Pos::TemporalNoun) && !noun.tag.pos.is_name());
        (has_prefix || ANAPHORIC_NOUNS.contains(text)).then(|| &text[text.ceil_char_boundary(1)..])
    }

    pub(crate) fn classify_name(&self, base_phrase: usize, morphemes: Range<usize>) -> NameKind {
        let (text, words) = (self.source(morphemes.clone()), &self.morphemes[morphemes.clone()]);
        let (first, last) = (&words[0], &words[words.len() - 1]);
        let is_latin = |word: &Morpheme| self[word.surface].contains(|char| matches!(char, 'Ａ'..='Ｚ'));
        if text.len() > MAX_NAME_BYTES {
            NameKind::NonNominal
        } else if self.is_headword(base_phrase) || text.starts_with('『') {
            NameKind::Proper
        } else if !self.is_nominal(base_phrase) {
            NameKind::NonNominal
        } else if matches!(last.tag.pos, Pos::FormalNoun | Pos::AdverbialNoun)
            || first.tag.pos == Pos::Pronoun
            || [text, &self[last.surface]].iter().any(|text| THIRD_PERSON_PRONOUNS.contains(text))
            || OTHER_PRONOUNS.contains(text)
            || self.find_anaphoric_suffix(morphemes.clone()).is_some()
        {
            NameKind::Pronoun
        } else if is_proper(last) || self.find_person_name(morphemes).is_some() {
            NameKind::Proper
        } else if words.iter().any(|word| is_proper(word) || is_latin(word)) || text.starts_with('「') {
            NameKind::Qualified
        } else if last.entity.is_some() || matches!(last.tag.pos, Pos::Numeral | Pos::Counter | Pos::TemporalNoun) {
            NameKind::Quantity
        } else {
            NameKind::Common
        }
    }

    /// Returns the personal name within `morphemes`, if they denote that person: 山田太郎 in 山田太郎社長.
    pub(crate) fn find_person_name(&self, morphemes: Range<usize>) -> Option<Range<usize>> {
        let end = morphemes.clone().rfind(|&index| is_person_name(&self.morphemes[index]))? + 1;
        let continues = |word: &Morpheme| is_person_name(word) || word.tag.pos == Pos::Blank;
        let start = (morphemes.start..end).rev().take_while(|&index| continues(&self.morphemes[index])).last()?;
        let is_title = |word: &Morpheme| {
            let surface = &self[word.surface];
            !RELATIVE_SUFFIXES.contains(&surface)
                && (HONORIFICS.contains(&surface) || word.categories.contains(Category::Person) || surface == "者")
        };
        self.morphemes[end..morphemes.end].last().is_none_or(is_title).then_some(start..end)
    }
}
