//! Finds a word's entries in a frame file.

use renso_frames::report::Listing;
use renso_frames::{Headword, Kind};
use renso_parse::Analyser;

use crate::{Document, Error, Frames, Given};

/// Returns the entries of `word`, or if it has none, those of its normalised form (林檎 for りんご, 買う for 買った).
///
/// ```
/// let frames = renso::bundled_frames()?;
/// assert_eq!(renso::look_up(&frames, "買った")?[0].word, "買う");
/// # Ok::<(), renso::Error>(())
/// ```
pub fn look_up<'a>(frames: &'a Frames, word: &str) -> Result<Vec<Listing<'a>>, Error> {
    let find_listings = |noun: &str, predicate: &str| {
        let headwords =
            [Headword { kind: Kind::Noun, word: noun }, Headword { kind: Kind::Predicate, word: predicate }];
        headwords
            .into_iter()
            .filter_map(|headword| frames.get(headword).transpose())
            .map(|entry| entry.map(Listing::from))
            .collect::<Result<Vec<_>, _>>()
    };
    // The second form is that of a word in a user dictionary.
    for form in [word, &renso_doc::normalized(word).replace(char::is_whitespace, "")] {
        let listings = find_listings(form, form)?;
        if !listings.is_empty() {
            return Ok(listings);
        }
    }
    let (mut document, mut noun, mut predicate) = (Document::new("", word), String::new(), String::new());
    Analyser::bundled()?.worker().parse(&mut document, Given::Text);
    for index in 0..document.base_phrases.len() {
        renso_frames::append_noun_form(&document.base_phrase_view(index), &mut noun);
        renso_frames::append_predicate_form(&document.base_phrase_view(index), &mut predicate);
    }
    Ok(find_listings(&noun, if document.base_phrases.len() == 1 { &predicate } else { "" })?)
}
