//! Compiles WordNet's nouns, with their Japanese lemmas and definitions, into the builder's thesaurus.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Context;
use renso_build::{DefinitionNoun, find_definition_nouns};
use renso_doc::{Marker, normalized};
use renso_frames::Classes;
use renso_input::Lines;
use renso_lexicon::thesaurus::{ANY_SYNSET, FORMAT, NO_LEMMA, Synset, Tables, Thesaurus};
use renso_parse::Analyser;

/// A definition noun must be deeper than this. More abstract synsets match every word.
const ABSTRACT_DEPTH: u8 = 4;
const MAX_COUNTED_PASSAGES: usize = 20_000;

pub struct Row {
    pub offset: u32,
    file: u8,
    words: Vec<String>,
    /// Symbols, and the nouns that they point at.
    pub pointers: Vec<(String, u32)>,
}

impl Row {
    fn targets(&self, symbols: [&str; 2]) -> impl Iterator<Item = u32> {
        self.pointers.iter().filter(move |(symbol, _)| symbols.contains(&symbol.as_str())).map(|pointer| pointer.1)
    }

    fn holonyms(&self) -> impl Iterator<Item = u32> {
        self.targets(["#p", "#m"])
    }
}

pub fn read_lines(path: &Path) -> anyhow::Result<Vec<String>> {
    let lines = Lines::open(path, None).with_context(|| path.display().to_string())?.collect::<Result<Vec<_>, _>>()?;
    Ok(lines.into_iter().filter(|line| !line.starts_with([' ', '#'])).collect())
}

/// A line of a data file, as wndb(5) describes it.
pub fn parse_row(line: &str) -> Option<Row> {
    let (head, _gloss) = line.split_once(" | ")?;
    let fields: Vec<_> = head.split(' ').collect();
    let (words, pointers) = fields.get(4..)?.split_at_checked(2 * usize::from_str_radix(fields[3], 16).ok()?)?;
    let pointers = pointers[1..].chunks(4).filter(|p| p.get(2) == Some(&"n"));
    Some(Row {
        offset: fields[0].parse().ok()?,
        file: fields[1].parse().ok()?,
        words: words.iter().step_by(2).map(|word| word.split('(').next().unwrap_or(word).to_lowercase()).collect(),
        pointers: pointers.filter_map(|p| Some((p[0].into(), p[1].parse().ok()?))).collect(),
    })
}

/// Each noun synset's Japanese definitions.
fn read_definitions(lexicon: &Path) -> anyhow::Result<HashMap<u32, Vec<String>>> {
    let mut definitions = HashMap::<_, Vec<_>>::new();
    for line in read_lines(&lexicon.join("wnjpn-def.tab.zst"))? {
        let fields: Vec<_> = line.trim_end().split('\t').collect();
        if let (Some(offset), Some(&definition)) = (fields[0].strip_suffix("-n"), fields.get(3)) {
            definitions.entry(offset.parse()?).or_default().push(definition.to_owned());
        }
    }
    Ok(definitions)
}

/// The nouns of general text.
#[derive(Default)]
struct NounCounts {
    by_surface: HashMap<String, usize>,
    /// The form and the classes of each A in "A の B".
    modifiers: Vec<(String, Classes)>,
}

fn count_nouns(text: &Path) -> anyhow::Result<NounCounts> {
    let mut counts = NounCounts::default();
    for document in renso_eval::iter_gold(&[text.to_owned()]).take(MAX_COUNTED_PASSAGES) {
        let document = document?;
        for word in document.morphemes.iter().filter(|word| word.tag.pos.is_noun()) {
            *counts.by_surface.entry(document[word.surface].into()).or_default() += 1;
        }
        let views = (0..document.base_phrases.len()).map(|index| document.base_phrase_view(index));
        for view in views.filter(|view| view.is_nominal() && view.marker() == Marker::No) {
            let mut form = String::new();
            renso_frames::append_noun_form(&view, &mut form);
            counts.modifiers.push((form, Classes::of(&view)));
        }
    }
    Ok(counts)
}

fn compute_modifier_rates(thesaurus: Thesaurus, synset_count: usize, modifiers: &[(String, Classes)]) -> Vec<f32> {
    let mut counts = vec![0; synset_count];
    for (form, classes) in modifiers {
        let concepts = thesaurus.find_concepts(form, *classes).into_iter();
        let hypernyms: HashSet<_> = concepts.flat_map(|concept| thesaurus.iter_hypernyms(concept)).collect();
        hypernyms.into_iter().for_each(|synset| counts[synset as usize] += 1);
    }
    counts.into_iter().map(|count| count as f32 / modifiers.len().max(1) as f32).collect()
}

/// Each synset's Japanese lemmas, and how many of the two sources give the pair.
fn read_japanese_lemmas(lexicon: &Path) -> anyhow::Result<BTreeMap<u32, BTreeMap<String, usize>>> {
    let mut lemmas = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (name, column) in [("wnjpn-lemmas.tab.zst", 1), ("wn-wikt-jpn.tab.zst", 2)] {
        for line in read_lines(&lexicon.join(name))? {
            let fields: Vec<_> = line.trim_end().split('\t').collect();
            if let Some(offset) = fields[0].strip_suffix("-n") {
                *lemmas.entry(offset.parse()?).or_default().entry(normalized(fields[column])).or_default() += 1;
            }
        }
    }
    Ok(lemmas)
}

pub fn run(lexicon: &Path, text: &Path, output: &Path) -> anyhow::Result<()> {
    let lines = read_lines(&lexicon.join("data.noun.zst"))?;
    let rows =
        lines.iter().map(|line| parse_row(line).context("a WordNet line")).collect::<anyhow::Result<Vec<_>>>()?;
    // Each English noun's synsets, most frequent first.
    let mut english_senses = HashMap::<_, Vec<u32>>::new();
    for line in read_lines(&lexicon.join("index.noun.zst"))? {
        let offsets = line
            .split_whitespace()
            .skip(1)
            .filter(|field| field.len() == 8)
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        english_senses.insert(line.split(' ').next().unwrap_or_default().to_owned(), offsets);
    }
    let (NounCounts { by_surface: frequency, modifiers }, definitions) =
        (count_nouns(text)?, read_definitions(lexicon)?);

    let (japanese, no_lemmas) = (read_japanese_lemmas(lexicon)?, BTreeMap::new());
    let synset = |offset: u32| rows.binary_search_by_key(&offset, |row| row.offset).ok();
    let parent = |index: &usize| rows[*index].targets(["@", "@i"]).next().and_then(synset);
    let depth = |index: usize| std::iter::successors(Some(index), parent).count();
    let mut senses = BTreeMap::<&str, Vec<_>>::new();
    for (index, row) in rows.iter().enumerate() {
        // The first sense of an English word is more likely to be the first sense of its Japanese lemmas.
        let rank = |word: &String| english_senses.get(word)?.iter().position(|&offset| offset == row.offset);
        for (lemma, &sources) in japanese.get(&row.offset).unwrap_or(&no_lemmas) {
            senses.entry(lemma).or_default().push((
                2 - sources.min(2),
                row.words.first().and_then(rank),
                index as Synset,
            ));
        }
    }
    // If triggers, pedals and tillers are parts of devices, a lever may be one too.
    let mut hyponym_holonyms = HashMap::<usize, Vec<usize>>::new();
    for (index, row) in rows.iter().enumerate() {
        let parts = row.holonyms().filter_map(synset).filter(|&holonym| rows[holonym].file == row.file).take(1);
        parent(&index)
            .into_iter()
            .zip(parts)
            .for_each(|(kind, holonym)| hyponym_holonyms.entry(kind).or_default().push(holonym));
    }
    let infer_holonym = |index: usize| {
        let holonyms = hyponym_holonyms
            .get(&index)
            .filter(|holonyms| (3..100).contains(&holonyms.len()) && rows[index].holonyms().next().is_none())?;
        let ancestors: Vec<_> =
            holonyms.iter().flat_map(|&holonym| std::iter::successors(Some(holonym), parent)).collect();
        let shared = ancestors
            .iter()
            .filter(|&synset| 2 * ancestors.iter().filter(|&other| other == synset).count() >= holonyms.len());
        shared.max_by_key(|&&synset| (depth(synset), synset)).map(|&synset| rows[synset].offset)
    };
    let mut tables = Tables::default();
    for (index, row) in rows.iter().enumerate() {
        let lemmas = japanese.get(&row.offset).unwrap_or(&no_lemmas);
        let score_label = |(lemma, sources): &(&String, &usize)| {
            (1 + frequency.get(*lemma).unwrap_or(&0)) * sources.pow(2) * 100 / senses[lemma.as_str()].len()
        };
        tables.offsets.push(row.offset);
        tables.parents.push(parent(&index).map_or(ANY_SYNSET, |parent| parent as Synset));
        tables.depths.push(depth(index) as u8);
        tables.files.push(row.file);
        tables.labels.push(lemmas.iter().max_by_key(score_label).map_or("", |(lemma, _)| lemma));
        let definition = definitions.get(&row.offset).filter(|_| !lemmas.is_empty());
        tables.definitions.push(definition.map_or("", |definitions| &definitions[0]));
    }
    let lemma_indices: HashMap<_, _> = senses.keys().copied().zip(0..).collect();
    for (lemma, mut ranked_senses) in senses {
        ranked_senses.sort_unstable();
        tables.lemmas.push(lemma);
        tables.senses.extend(ranked_senses.into_iter().map(|(.., synset)| synset));
        tables.sense_ends.push(tables.senses.len() as u32);
    }

    // The remaining arrays need to look words up in those above.
    let thesaurus = Thesaurus::new(Box::leak(Box::new(FORMAT.pack(&tables)?)))?;
    tables.modifier_rates = compute_modifier_rates(thesaurus, rows.len(), &modifiers);
    let analyser = Analyser::bundled()?;
    let mut worker = analyser.worker();
    for (index, row) in rows.iter().enumerate() {
        if japanese.contains_key(&row.offset) {
            let holonyms = row.holonyms().chain(infer_holonym(index)).filter(|offset| japanese.contains_key(offset));
            let holonyms = holonyms.filter_map(synset).map(|holonym| [holonym as Synset, NO_LEMMA]);
            let texts = definitions.get(&row.offset).into_iter().flatten();
            let nouns = texts.flat_map(|text| find_definition_nouns(text, &mut worker, thesaurus));
            let nouns = nouns.filter_map(|DefinitionNoun { label, synset }| match synset? {
                ANY_SYNSET => Some([ANY_SYNSET, NO_LEMMA]),
                synset => Some([synset, *lemma_indices.get(label.as_str())?]),
            });
            let mut seen = HashSet::from([index as Synset]);
            tables.definition_nouns.extend(nouns.chain(holonyms).filter(|&[noun, _]| {
                (noun == ANY_SYNSET || thesaurus.depth(noun) > ABSTRACT_DEPTH) && seen.insert(noun)
            }));
        }
        tables.definition_noun_ends.push(tables.definition_nouns.len() as u32);
    }
    Ok(FORMAT.save(&tables, output)?)
}
