//! JUMAN's parts of speech and inflections.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! parts_of_speech {
    ($($variant:ident $name:literal $id:literal $subname:literal $subid:literal,)*) => {
        /// A part of speech with its subdivision, in JUMAN's order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Pos { $(#[doc = concat!($name, " ", $subname)] $variant,)* }

        /// A column of `PARTS` that fits in one cache line.
        const ALL: &[Pos] = &[$(Pos::$variant,)*];
        const PARTS: &[(Pos, &str, u8, &str, u8)] = &[$((Pos::$variant, $name, $id, $subname, $subid),)*];
    };
}

parts_of_speech! {
    Period "特殊" 1 "句点" 1,
    Comma "特殊" 1 "読点" 2,
    OpeningBracket "特殊" 1 "括弧始" 3,
    ClosingBracket "特殊" 1 "括弧終" 4,
    Symbol "特殊" 1 "記号" 5,
    Blank "特殊" 1 "空白" 6,
    Verb "動詞" 2 "*" 0,
    Adjective "形容詞" 3 "*" 0,
    Copula "判定詞" 4 "*" 0,
    Auxiliary "助動詞" 5 "*" 0,
    CommonNoun "名詞" 6 "普通名詞" 1,
    ActionNoun "名詞" 6 "サ変名詞" 2,
    ProperNoun "名詞" 6 "固有名詞" 3,
    PlaceName "名詞" 6 "地名" 4,
    PersonName "名詞" 6 "人名" 5,
    OrganizationName "名詞" 6 "組織名" 6,
    Numeral "名詞" 6 "数詞" 7,
    FormalNoun "名詞" 6 "形式名詞" 8,
    AdverbialNoun "名詞" 6 "副詞的名詞" 9,
    TemporalNoun "名詞" 6 "時相名詞" 10,
    Pronoun "指示詞" 7 "名詞形態指示詞" 1,
    Determiner "指示詞" 7 "連体詞形態指示詞" 2,
    DemonstrativeAdverb "指示詞" 7 "副詞形態指示詞" 3,
    Adverb "副詞" 8 "*" 0,
    CaseParticle "助詞" 9 "格助詞" 1,
    AdverbialParticle "助詞" 9 "副助詞" 2,
    ConjunctiveParticle "助詞" 9 "接続助詞" 3,
    FinalParticle "助詞" 9 "終助詞" 4,
    Conjunction "接続詞" 10 "*" 0,
    Adnominal "連体詞" 11 "*" 0,
    Interjection "感動詞" 12 "*" 0,
    NounPrefix "接頭辞" 13 "名詞接頭辞" 1,
    VerbPrefix "接頭辞" 13 "動詞接頭辞" 2,
    IAdjectivePrefix "接頭辞" 13 "イ形容詞接頭辞" 3,
    NaAdjectivePrefix "接頭辞" 13 "ナ形容詞接頭辞" 4,
    NominalizingSuffix "接尾辞" 14 "名詞性述語接尾辞" 1,
    NounSuffix "接尾辞" 14 "名詞性名詞接尾辞" 2,
    Counter "接尾辞" 14 "名詞性名詞助数辞" 3,
    SpecialSuffix "接尾辞" 14 "名詞性特殊接尾辞" 4,
    AdjectivalPredicateSuffix "接尾辞" 14 "形容詞性述語接尾辞" 5,
    AdjectivalNounSuffix "接尾辞" 14 "形容詞性名詞接尾辞" 6,
    VerbalSuffix "接尾辞" 14 "動詞性接尾辞" 7,
    Unknown "未定義語" 15 "その他" 1,
    UnknownKatakana "未定義語" 15 "カタカナ" 2,
    UnknownLatin "未定義語" 15 "アルファベット" 3,
    Unsupported "未定義語" 15 "未対応表現" 4,
}

impl Pos {
    /// Looks up a part of speech by JUMAN's name and subdivision name.
    pub fn from_names(name: &str, subname: &str) -> Option<Self> {
        PARTS.iter().find(|part| part.3 == subname && part.1 == name).map(|part| part.0)
    }

    /// The inverse of `as u8`.
    #[inline]
    pub fn from_index(index: u8) -> Option<Self> {
        ALL.get(usize::from(index)).copied()
    }

    /// JUMAN's number for the undivided part of speech.
    pub fn major(self) -> u8 {
        PARTS[self as usize].2
    }

    /// Punctuation, a symbol or white space (特殊).
    #[inline]
    pub fn is_punctuation(self) -> bool {
        self <= Self::Blank
    }

    /// A noun, a pronoun or an unknown word.
    #[inline]
    pub fn is_noun(self) -> bool {
        (Self::CommonNoun..=Self::Pronoun).contains(&self) | (self >= Self::Unknown)
    }

    /// A proper noun of any kind.
    #[inline]
    pub fn is_name(self) -> bool {
        (Self::ProperNoun..=Self::OrganizationName).contains(&self)
    }

    /// A particle (助詞).
    #[inline]
    pub fn is_particle(self) -> bool {
        (Self::CaseParticle..=Self::FinalParticle).contains(&self)
    }

    /// A prefix (接頭辞).
    #[inline]
    pub fn is_prefix(self) -> bool {
        (Self::NounPrefix..=Self::NaAdjectivePrefix).contains(&self)
    }

    /// A suffix that forms a noun.
    #[inline]
    pub fn is_nominal_suffix(self) -> bool {
        (Self::NominalizingSuffix..=Self::SpecialSuffix).contains(&self)
    }

    /// A suffix that forms a verb or an adjective.
    #[inline]
    pub fn is_predicate_suffix(self) -> bool {
        (Self::AdjectivalPredicateSuffix..=Self::VerbalSuffix).contains(&self)
    }

    /// A word that can head a base phrase.
    #[inline]
    pub fn is_independent(self) -> bool {
        use Pos::*;
        self.is_noun()
            || matches!(
                self,
                Verb | Adjective | Determiner | DemonstrativeAdverb | Adverb | Conjunction | Adnominal | Interjection
            )
    }
}

/// A morpheme's grammatical description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tag {
    /// The part of speech.
    pub pos: Pos,
    /// The conjugation type (活用型), by JUMAN's number; 0 if the word does not inflect.
    pub conjugation: u8,
    /// The inflected form (活用形), numbered across all conjugation types; 0 if the word does not inflect.
    pub form: u8,
    /// JUMAN's number for the form, which differs from one conjugation type to the next.
    pub form_id: u8,
}

impl Tag {
    /// The tag of a word that does not inflect.
    pub const fn uninflected(pos: Pos) -> Self {
        Self { pos, conjugation: 0, form: 0, form_id: 0 }
    }

    /// A conjugation type or form outside JUMAN's grammar, as a few classical ones are, counts as none.
    pub fn new(pos: Pos, conjugation: &str, form: &str, form_id: u8) -> Self {
        let index = |names: &[&str], name| names.iter().position(|&candidate| candidate == name).unwrap_or(0) as u8;
        Self { pos, conjugation: index(CONJUGATIONS, conjugation), form: index(FORMS, form), form_id }
    }

    /// JUMAN's name of the inflected form, or `*`.
    pub fn form_name(self) -> &'static str {
        FORMS.get(usize::from(self.form)).unwrap_or(&"*")
    }

    /// JUMAN's name of the conjugation type, or `*`.
    pub fn conjugation_name(self) -> &'static str {
        CONJUGATIONS.get(usize::from(self.conjugation)).unwrap_or(&"*")
    }
}

/// The eight tag fields of a JUMAN line.
impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name, id, subname, subid) = PARTS[self.pos as usize];
        let (conjugation, form) = (self.conjugation_name(), self.form_name());
        write!(f, "{name} {id} {subname} {subid} {conjugation} {} {form} {}", self.conjugation, self.form_id)
    }
}

// Stored models hold positions in these two lists: add only at the end.
#[rustfmt::skip]
const CONJUGATIONS: &[&str] = &[
    "*", "母音動詞", "子音動詞カ行", "子音動詞カ行促音便形", "子音動詞ガ行", "子音動詞サ行",
    "子音動詞タ行", "子音動詞ナ行", "子音動詞バ行", "子音動詞マ行", "子音動詞ラ行", "子音動詞ラ行イ形",
    "子音動詞ワ行", "子音動詞ワ行文語音便形", "カ変動詞", "カ変動詞来", "サ変動詞", "ザ変動詞",
    "イ形容詞アウオ段", "イ形容詞イ段", "イ形容詞イ段特殊", "ナ形容詞", "ナノ形容詞", "ナ形容詞特殊",
    "タル形容詞", "判定詞", "無活用型", "助動詞ぬ型", "助動詞だろう型", "助動詞そうだ型",
    "助動詞く型", "動詞性接尾辞ます型", "動詞性接尾辞うる型",
];

#[rustfmt::skip]
const FORMS: &[&str] = &[
    "*", "エ基本形", "タ形", "タ接連用形", "タ系推量形", "タ系条件形", "タ系省略推量形",
    "タ系連用タリ形", "タ系連用チャ形", "タ系連用チャ形２", "タ系連用テ形", "ダ列タ形", "ダ列タ系推量形",
    "ダ列タ系条件形", "ダ列タ系省略推量形", "ダ列タ系連用ジャ形", "ダ列タ系連用タリ形", "ダ列タ系連用テ形",
    "ダ列基本推量形", "ダ列基本条件形", "ダ列基本省略推量形", "ダ列基本連体形", "ダ列基本連用形",
    "ダ列文語基本形", "ダ列文語条件形", "ダ列文語連体形", "ダ列特殊連体形", "ダ列特殊連用形",
    "デアル列タ形", "デアル列タ系推量形", "デアル列タ系条件形", "デアル列タ系省略推量形",
    "デアル列タ系連用タリ形", "デアル列タ系連用テ形", "デアル列命令形", "デアル列基本形",
    "デアル列基本推量形", "デアル列基本条件形", "デアル列基本省略推量形", "デアル列基本連用形", "デス列タ形",
    "デス列タ系推量形", "デス列タ系条件形", "デス列タ系省略推量形", "デス列タ系連用タリ形",
    "デス列タ系連用テ形", "デス列基本形", "デス列基本推量形", "デス列基本省略推量形", "ヤ列タ形",
    "ヤ列タ系推量形", "ヤ列タ系条件形", "ヤ列タ系省略推量形", "ヤ列タ系連用タリ形", "ヤ列基本形",
    "ヤ列基本推量形", "ヤ列基本省略推量形", "命令形", "基本形", "基本推量形", "基本条件形",
    "基本省略推量形", "基本連用形", "意志形", "文語命令形", "文語基本形", "文語未然形", "文語条件形",
    "文語連体形", "文語連用形", "文語音便条件形", "未然形", "省略意志形", "語幹", "音便基本形",
    "音便推量形", "音便条件形", "音便条件形２", "音便省略推量形",
];
