//! Induces the patterns. A pattern is kept if it corrects enough errors of the shorter patterns.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::trie::{Key, build_trie};
use crate::shallow::patterns::{ANY_CONTEXT, CONTEXT_RULE_FLAG, PackedWord, Patterns};
use crate::train::error::Error;

/// The maximum number of characters in a pattern.
const MAX_PATTERN_LENGTH: usize = 14;
/// The minimum number of training tokens that a pattern corrects, unless it is a dictionary word.
const MIN_GAIN: usize = 4;

/// The minimum ratio of corrected tokens to the tokens that need an extra trie step or context lookup.
const MIN_GAIN_RATIO: f32 = 0.008;

/// A word in the training text.
#[derive(Clone, Copy)]
pub struct Token {
    /// The index in the text, where NUL terminates each sentence.
    pub start: u32,
    pub word: u32,
    pub context: u8,
    pub length: u8,
    pub is_in_dictionary: bool,
}

/// A pattern's word in each context; the last is for [`ANY_CONTEXT`].
type Rule = Vec<(u8, u32)>;

struct Pattern {
    text: String,
    rule: Rule,
    match_count: usize,
}

fn is_correct(rule: &Rule, token: &Token) -> bool {
    rule.iter()
        .find(|context_rule| context_rule.0 == token.context || context_rule.0 == ANY_CONTEXT)
        .is_some_and(|context_rule| context_rule.1 == token.word)
}

fn compute_min_gain(tokens: &[Token]) -> usize {
    (MIN_GAIN_RATIO * tokens.len() as f32) as usize
}

/// Returns the rule that is correct for the most `tokens`, using words of at most `depth` characters.
fn find_best_rule(tokens: &[Token], depth: usize) -> Rule {
    let (mut totals, mut counts) = (BTreeMap::<u32, usize>::new(), BTreeMap::<(u8, u32), usize>::new());
    for token in tokens.iter().filter(|token| usize::from(token.length) <= depth) {
        *counts.entry((token.context, token.word)).or_default() += 1;
    }
    counts.iter().for_each(|(&(_, word), count)| *totals.entry(word).or_default() += count);
    let Some((&default_word, _)) = totals.iter().max_by_key(|(_, count)| **count) else { return Rule::new() };
    let min_gain = MIN_GAIN.max(compute_min_gain(tokens));
    let mut counts: Vec<_> = counts
        .iter()
        .filter(|&(&(context, _), &count)| count >= counts.get(&(context, default_word)).unwrap_or(&0) + min_gain)
        .collect();
    counts.sort_by_key(|(_, count)| Reverse(**count));
    let mut rule = Rule::new();
    for (&context_rule, _) in counts {
        if rule.iter().all(|existing| existing.0 != context_rule.0) {
            rule.push(context_rule);
        }
    }
    rule.push((ANY_CONTEXT, default_word));
    rule
}

/// Adds the patterns that start with the `depth` characters which these sorted tokens share. Returns their gain.
fn extend_patterns(text: &[char], tokens: &[Token], depth: usize, inherited: &Rule, rules: &mut Vec<Pattern>) -> usize {
    let find_errors = |rule| tokens.iter().filter(move |token| !is_correct(rule, token));
    let is_dictionary_word =
        find_errors(inherited).any(|token| token.is_in_dictionary && usize::from(token.length) == depth);
    let new_rule = find_best_rule(tokens, depth);
    let gain = find_errors(inherited).count().saturating_sub(find_errors(&new_rule).count());
    let is_kept = gain >= if is_dictionary_word { 1 } else { MIN_GAIN };
    let rule = if is_kept { &new_rule } else { inherited };
    let (mut total_gain, initial_rule_count) = (if is_kept { gain } else { 0 }, rules.len());
    if is_kept {
        let text = text[tokens[0].start as usize..][..depth].iter().collect();
        rules.push(Pattern { text, rule: new_rule.clone(), match_count: tokens.len() });
    }
    let get_next_char = |token: &Token| text[token.start as usize + depth];
    for group in tokens
        .chunk_by(|a, b| get_next_char(a) == get_next_char(b))
        .filter(|group| depth < MAX_PATTERN_LENGTH && get_next_char(&group[0]) != '\0')
    {
        if group.iter().filter(|token| !is_correct(rule, token)).count() > compute_min_gain(group) {
            total_gain += extend_patterns(text, group, depth + 1, rule, rules);
        }
    }
    if total_gain <= compute_min_gain(tokens) {
        rules.truncate(initial_rule_count);
        return 0;
    }
    total_gain
}

pub struct Rules(Vec<Pattern>);

impl Rules {
    pub fn induce_from_tokens(text: &[char], tokens: &mut [Token]) -> Self {
        let get_following_chars = |token: &Token| text[token.start as usize..].iter().take(MAX_PATTERN_LENGTH);
        tokens.par_sort_unstable_by(|a, b| get_following_chars(a).cmp(get_following_chars(b)));
        let mut rules = Vec::new();
        extend_patterns(text, tokens, 0, &Rule::new(), &mut rules);
        Self(rules)
    }

    /// The ids of the words that occur in a rule.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|pattern| &pattern.rule).map(|context_rule| context_rule.1)
    }

    pub fn compile_patterns(mut self, pack_word: impl Fn(u32) -> PackedWord) -> Result<Patterns, Error> {
        // The most frequently used rules then share cache lines.
        self.0.sort_by_key(|pattern| Reverse(pattern.match_count));
        let mut context_rules = Vec::new();
        let mut append_rule = |rule: &[(u8, u32)]| {
            context_rules.extend(rule.iter().rev().flat_map(|&(_, word)| pack_word(word).0.to_le_bytes()));
            context_rules.extend(rule.iter().map(|&(context, _)| context));
            (context_rules.len() - rule.len()) as u32
        };
        // The placeholder's word is never used.
        append_rule(&[(ANY_CONTEXT, 0)]);
        let create_key = |Pattern { text, rule, match_count }| {
            let value =
                if let [(_, word)] = rule[..] { pack_word(word).0 } else { CONTEXT_RULE_FLAG + append_rule(&rule) };
            Key { text, value, match_count }
        };
        let trie = build_trie(&Vec::from_iter(self.0.into_iter().map(create_key)))?;
        context_rules.extend([0; size_of::<u64>()]);
        Ok(Patterns { trie, context_rules })
    }
}
