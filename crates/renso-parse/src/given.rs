//! The annotation level of an input document.

use renso_doc::{Annotation, DependencyType, Document};

renso_doc::named! {
    /// The level of an existing analysis that is kept. Each level includes the previous ones.
    Given {
        Text "text",
        /// Sentences and morphemes.
        Morphemes "morphemes",
        /// Morphemes and phrase boundaries.
        Words "words",
        /// Dependencies and named entities.
        Syntax "syntax",
        Coreference "coreference",
    }
}

impl Given {
    /// Removes every annotation above this level from `document`.
    pub fn strip(self, document: &mut Document) {
        if self == Self::Text {
            return document.replace_analysis(Document::default());
        }
        document.clear_links();
        document.demonstratives.clear();
        document.salience.clear();
        document.annotations.retain(|tag: &Annotation| self == Self::Coreference && tag.is_coreference());
        document.morphemes.iter_mut().for_each(|morpheme| morpheme.features = None);
        document.phrases.iter_mut().for_each(|phrase| phrase.features = Default::default());
        document.base_phrases.iter_mut().for_each(|phrase| phrase.features = Default::default());
        if self <= Self::Words {
            document.named_entities.clear();
            document.morphemes.iter_mut().for_each(|morpheme| morpheme.entity = None);
            document
                .phrases
                .iter_mut()
                .for_each(|phrase| (phrase.parent, phrase.dependency_type) = (None, DependencyType::Dependency));
            document
                .base_phrases
                .iter_mut()
                .for_each(|phrase| (phrase.parent, phrase.dependency_type) = (None, DependencyType::Dependency));
        }
    }
}
