"""Two choices between conventions that the recipe of softmax self-play makes for every seed.

Each alternative scores almost as well as the chosen one, but a seed that learns it plays badly with the others.
"""

from torch import Tensor

from ..kernels.actions import HAND_ACTIONS
from ..kernels.features import PARTNER_START, PARTNER_WIDTH
from ..rules import Rules
from .q_learning import Observation

# Places in a partner's slot: whether its card is playable, and how likely that seems after a colour or a rank hint.
_IS_PLAYABLE, _SEEMS_PLAYABLE = 32, slice(44, 55, 10)


def tie_breaks(rules: Rules, points: float, observation: Observation) -> Tensor:
    """[state, action]: extra rewards that settle what to discard, and what a hint on the newest card means.

    Discarding the newest card gains `points`. A hint that touches the next player's newest card loses twice that, if
    the card is not playable but could be for all that its holder then knows.
    """
    newest, features = rules.hand_size - 1, observation.features
    slot = features[:, PARTNER_START + newest * PARTNER_WIDTH :]
    misleading = (slot[:, _SEEMS_PLAYABLE] > 0) & (slot[:, _IS_PLAYABLE, None] == 0)
    bonuses = features.new_zeros((len(features), rules.players * HAND_ACTIONS)).float()
    bonuses[:, 2 * newest] = points
    bonuses[:, HAND_ACTIONS + 2 * newest :][:, :2] = -2 * points * misleading
    return bonuses
