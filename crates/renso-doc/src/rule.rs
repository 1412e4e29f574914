//! The probabilities of the results that rules produce in place of the resolver.

/// The assumed odds of an earlier matching antecedent against the latest one.
const RIVAL_WEIGHT: f32 = 0.2;

/// A rule that finds an antecedent or an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// A leading このほか or その後 is removed.
    Connective,
    /// そのため or これにより refers to the previous sentence.
    ClauseConnective,
    /// これは refers to the subject that the previous sentence introduces.
    IntroducedSubject,
    /// 同年 or 同日 refers to the latest date.
    Date,
    /// A day without a month is in the latest month.
    Month,
    /// 同市 refers to the latest name that ends in 市.
    Suffix,
    /// 同社 or 同氏 refers to the latest subject of its class.
    SubjectClass,
    /// A family name or a given name refers to the full name.
    NamePart,
    /// この事故 refers to the latest phrase that ends in 事故.
    Head,
    /// The headword of an article is the subject of a sentence that has none.
    HeadwordSubject,
    /// The headword owns the topic of a sentence, such as 通称は.
    HeadwordOwner,
    /// A sentence in an article about a region or a work applies within it.
    HeadwordScope,
}

impl Rule {
    /// Returns the rule's precision on model-labelled development samples, discounted for each of `rival_count` other
    /// antecedents that it also matches.
    pub fn estimate_probability(self, rival_count: usize) -> f32 {
        let precision = match self {
            Self::Connective | Self::Suffix => 0.95,
            Self::ClauseConnective | Self::Date | Self::NamePart => 0.9,
            Self::Month | Self::SubjectClass | Self::HeadwordSubject | Self::HeadwordOwner => 0.85,
            Self::Head => 0.8,
            Self::IntroducedSubject | Self::HeadwordScope => 0.75,
        };
        precision / (1.0 + RIVAL_WEIGHT * rival_count as f32)
    }
}
