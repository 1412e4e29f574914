"""The output layer of teacher and students: each base phrase selects one candidate for each relation."""

import torch
from rows import NO_ANSWER
from runtime import COMPUTE_TYPE, DEVICE, Batch
from schema import COREFERENCE, DEPENDENCY, RELATION_WEIGHTS, RELATIONS, SPECIAL_COUNT, Label, Structure
from torch import Tensor, nn
from torch.nn import functional

MASK_LOGIT = -1e4
FLAG_COUNT, DISTANCE_COUNT = 8, 24
PAIR_FEATURE_COUNT = FLAG_COUNT + DISTANCE_COUNT
# Distances 0 to 5 are earlier sentences, 6 to 20 the same sentence, and 21 to 23 later sentences.
SAME_PHRASE_DISTANCE, MAX_PHRASE_OFFSET = 13, 7
# The special candidates are padded to this width, which keeps the matrix products aligned.
SPECIAL_WIDTH = 8
# An optional link may be left out, but this part of its loss prefers finding it.
OPTIONAL_LINK_WEIGHT = 0.3
LOSS_WEIGHTS = torch.tensor(RELATION_WEIGHTS, device=DEVICE)[:, None]
# A pair's code has its flags in the low bits and its distance above them.
PAIR_FEATURES_BY_CODE = torch.tensor(
    [
        [flags >> flag & 1 for flag in range(FLAG_COUNT)] + [other == distance for other in range(DISTANCE_COUNT)]
        for distance in range(DISTANCE_COUNT)
        for flags in range(1 << FLAG_COUNT)
    ],
    dtype=COMPUTE_TYPE,
    device=DEVICE,
)


def compute_pair_features(structure: Tensor) -> Tensor:
    """[row, phrase, other phrase, feature]: flags for syntax and identity, then a one-hot distance."""
    sentence, parent = structure[..., Structure.SENTENCE], structure[..., Structure.PARENT]
    word, last_char = structure[..., Structure.WORD], structure[..., Structure.LAST_CHAR]
    index = torch.arange(structure.shape[1], device=structure.device, dtype=structure.dtype).expand_as(parent)
    grandparent = torch.where(parent >= 0, parent.gather(1, parent.clamp(min=0).long()), -1)
    lag = sentence[:, :, None] - sentence[:, None, :]
    earlier = 6 - lag.clamp(max=4) - (lag >= 6).int() - (lag >= 10).int()
    same = SAME_PHRASE_DISTANCE + (index[:, None, :] - index[:, :, None]).clamp(-MAX_PHRASE_OFFSET, MAX_PHRASE_OFFSET)
    distance = torch.where(lag > 0, earlier, torch.where(lag == 0, same, 20 - lag.clamp(min=-3)))
    code = distance << FLAG_COUNT
    comparisons = [(parent, index), (index, parent), (parent, parent), (grandparent, index), (index, grandparent)]
    for flag, (left, right) in enumerate([*comparisons, (grandparent, parent), (word, word), (last_char, last_char)]):
        code = code + ((left[:, :, None] == right[:, None, :]) & (left >= 0)[:, :, None]) * (1 << flag)
    return functional.embedding(code, PAIR_FEATURES_BY_CODE)


def find_allowed_candidates(structure: Tensor) -> Tensor:
    """[row, relation, phrase, other phrase]"""
    sentence, segment = structure[:, None, :, Structure.SENTENCE], structure[:, None, :, Structure.SEGMENT]
    relation = torch.arange(len(RELATIONS), device=structure.device)[:, None, None]
    index = torch.arange(structure.shape[1], device=structure.device)
    offset, lag = index - index[:, None], sentence[..., None] - sentence[..., None, :]
    is_allowed = (segment[..., None] == segment[..., None, :]) & (lag >= 0) & (offset != 0)
    is_allowed = is_allowed & ((relation != COREFERENCE) | (offset < 0))
    return is_allowed & ((relation != DEPENDENCY) | ((offset > 0) & (lag == 0)))


class RelationHead(nn.Module):
    def __init__(self, width: int, key_width: int) -> None:
        super().__init__()
        self.widths = [key_width, SPECIAL_WIDTH, PAIR_FEATURE_COUNT]
        self.anaphor = nn.Linear(width, len(RELATIONS) * sum(self.widths))
        self.antecedent = nn.Linear(width, len(RELATIONS) * key_width)

    def forward(self, states: Tensor, pair_features: Tensor, structure: Tensor) -> Tensor:
        """Logits as [row, relation, phrase, candidate]."""
        query, special, pair_weights = self.anaphor(states).unflatten(-1, (len(RELATIONS), -1)).split(self.widths, -1)
        key = self.antecedent(states).unflatten(-1, (len(RELATIONS), -1))
        similarity = torch.einsum("bprk,bqrk->brpq", query, key).float() * self.widths[0] ** -0.5
        pair_bias = torch.einsum("bprf,bpqf->brpq", pair_weights, pair_features)
        phrases = torch.where(find_allowed_candidates(structure), similarity + pair_bias, MASK_LOGIT)
        relation = torch.arange(len(RELATIONS), device=states.device)[:, None, None]
        is_empty = torch.arange(SPECIAL_COUNT, device=states.device) == 0
        special = special[..., :SPECIAL_COUNT].transpose(1, 2).float()
        special = torch.where(is_empty | ((relation != COREFERENCE) & (relation != DEPENDENCY)), special, MASK_LOGIT)
        return torch.cat([special, phrases], -1)


def compute_gold_loss(logits: Tensor, batch: Batch) -> Tensor:
    """The negative log of the total probability of each slot's accepted candidates."""
    log_probabilities, labels = logits.log_softmax(-1), batch["labels"]
    is_accepted = torch.zeros(len(labels), NO_ANSWER + 1, dtype=torch.bool, device=DEVICE)
    is_accepted = is_accepted.scatter_(1, batch["answers"].long(), True)[:, :-1].reshape(log_probabilities.shape)
    is_accepted[..., 0] = ~is_accepted.any(-1)
    is_accepted[..., :SPECIAL_COUNT] |= (labels == Label.UNTAGGED)[..., None]
    accepted = log_probabilities.masked_fill(~is_accepted, MASK_LOGIT).logsumexp(-1)
    optional = torch.logaddexp(accepted, log_probabilities[..., 0]).lerp(accepted, OPTIONAL_LINK_WEIGHT)
    losses = -torch.where(labels == Label.OPTIONAL, optional, accepted) * (labels != Label.UNKNOWN)
    return (losses * LOSS_WEIGHTS * batch["weights"][:, None]).sum(1).mean()
