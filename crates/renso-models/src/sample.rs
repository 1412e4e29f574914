//! Samples passages of raw text for the thesaurus, the word associations and the generative tables.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use renso_doc::{Document, knp};
use renso_input::Lines;
use renso_parse::{Analyser, Given};

/// Passage lengths in sentences. Most are 3, as in the gold texts; longer ones provide mid-document examples.
const LENGTHS: [usize; 10] = [2, 3, 3, 3, 3, 3, 4, 5, 6, 9];
const MAX_SENTENCE_CHARS: usize = 110;

pub fn run(raw: &Path, quotas: &Path) -> anyhow::Result<()> {
    let (quotas, mut random, mut selected) =
        (std::fs::read_to_string(quotas)?, fastrand::Rng::with_seed(1), Vec::new());
    for path in renso_input::files(raw)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some((_, quota)) =
            quotas.lines().filter_map(|row| row.split_once('\t')).find(|row| name.starts_with(row.0))
        else {
            continue;
        };
        let mut remaining_count: usize = quota.parse().context("a quota")?;
        let mut passages = split_passages(&path, &mut random)?;
        random.shuffle(&mut passages);
        // Single sentences come last, because they have no inter-sentence links.
        passages.sort_by_key(|(sentences, _)| *sentences == 1);
        let fits = |(sentences, _): &(usize, String)| {
            remaining_count.checked_sub(*sentences).map(|count| remaining_count = count).is_some()
        };
        selected.extend(passages.into_iter().take_while(fits).map(|(_, text)| text));
    }
    // Any prefix is then an unbiased sample, so labelling can stop early.
    random.shuffle(&mut selected);
    let (analyser, mut out) = (Analyser::bundled()?, BufWriter::new(io::stdout().lock()));
    let mut worker = analyser.worker();
    for (number, text) in selected.into_iter().enumerate() {
        let mut document = Document::new("", text);
        worker.parse(&mut document, Given::Text);
        knp::write(&document, &format!("p{number}"), &mut out)?;
    }
    Ok(out.flush()?)
}

/// Splits a file into sentence sequences that do not cross a document boundary.
fn split_passages(path: &Path, random: &mut fastrand::Rng) -> anyhow::Result<Vec<(usize, String)>> {
    let (mut all, mut current, mut target_length) = (Vec::new(), (0, String::new()), 3);
    for line in Lines::open(path, None)? {
        let line = line?;
        let mut pieces = line.trim_end().split_inclusive(['。', '．']).peekable();
        while let Some(piece) = pieces.next().or(line.trim().is_empty().then_some("")) {
            let usable = (1..=MAX_SENTENCE_CHARS).contains(&piece.chars().count());
            if usable {
                current.0 += 1;
                current.1.extend([piece, if pieces.peek().is_none() { "\n\n" } else { "" }]);
            }
            let is_inside_quotation = current.1.matches('「').count() > current.1.matches('」').count();
            if current.0 > 0 && (!usable || current.0 >= target_length + 3 * usize::from(is_inside_quotation)) {
                all.push(std::mem::take(&mut current));
                target_length = LENGTHS[random.usize(..LENGTHS.len())];
            }
            if piece.is_empty() {
                break;
            }
        }
    }
    Ok(all)
}
