"""The learner, batched as a daemon batches it, on a clock that costs no waiting."""

from collections import Counter

from livemorph.daemon.backlog import OFFER_AGAIN_SECONDS
from livemorph.daemon.config import Handling
from livemorph.daemon.learning import Arrival, Knowledge, Policy, learn
from livemorph.model import crop

HANDLING = Handling()


class Pupil:
    def __init__(self, base=None, **policy):
        self.policy = Policy(**policy)
        self.knowledge = Knowledge().with_base(base) if base else Knowledge()
        self.now = 0.0
        self.verdicts = []
        """One for each frame sent; None until it is first offered."""
        self._pending = {}
        self._fresh, self._due = 0, 0.0

    @property
    def model(self):
        return self.knowledge.published(self.policy)

    def send(self, sample, producer="camera", after=0.4):
        """One frame, some seconds after the last."""
        self.wait(after)
        arrival = Arrival(crop(sample, self.policy.settings), producer, self.now)
        self._pending[len(self.verdicts)] = arrival
        self.verdicts.append(None)
        self._fresh += 1
        if self._fresh == 1:
            self._due = self.now + HANDLING.batch_seconds
        if self._fresh == HANDLING.batch_frames:
            self._learn()

    def teach(self, samples, producer="camera", every=0.4):
        """Send the frames and stay idle until none is pending. Returns their verdicts."""
        first = len(self.verdicts)
        for sample in samples:
            self.send(sample, producer, every)
        self.drain()
        return self.verdicts[first:]

    def drain(self):
        deadline = self.now + 5
        while self._pending:
            assert self.now < deadline, "frames are still pending"
            self.wait(0.25)

    def wait(self, seconds):
        end = self.now + seconds
        while self._pending and self._due <= end:
            self.now = self._due
            self._learn()
        self.now = end

    def _learn(self):
        outcome = learn(self.knowledge, list(self._pending.values()), self.policy, self.now)
        self.knowledge = outcome.knowledge
        for number, verdict in zip(list(self._pending), outcome.verdicts, strict=True):
            self.verdicts[number] = verdict
            if verdict.kind != "wait":
                del self._pending[number]
        self._fresh, self._due = 0, self.now + OFFER_AGAIN_SECONDS


def tally(verdicts):
    """How many were learnt, and how many set aside for each reason."""
    return Counter(verdict.reason or verdict.kind for verdict in verdicts)
