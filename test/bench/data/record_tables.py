"""Customer records to link, and payments with planted rings."""

from dataclasses import dataclass

import numpy as np

from data.counter_rng import generate_random_below, generate_random_bits, permute_values
from data.edge_tables import HEX_DIGITS

ROWS_PER_BATCH = 1 << 16
MICROSECONDS_PER_HOUR = 3600 * 10**6


@dataclass(frozen=True)
class BatchedTable:
    row_count: int

    frozen = True

    @property
    def batch_count(self):
        return -(-self.row_count // ROWS_PER_BATCH)

    def list_ids(self, batch):
        """The ids are 0 to row_count - 1, shuffled."""
        first = batch * ROWS_PER_BATCH
        return permute_values(np.arange(first, min(first + ROWS_PER_BATCH, self.row_count)), self.row_count)


def format_values(values, prefix, digit_count, suffix):
    """Distinct values give distinct texts: 8 of the digits are a permutation of the value."""
    scrambled = values.astype(np.uint32) * np.uint32(0x9E3779B1)
    octets = np.column_stack([scrambled, generate_random_bits(values).astype(np.uint32)]).view(np.uint8)
    digits = np.column_stack([HEX_DIGITS[octets[:, i // 2] >> i % 2 * 4 & 15] for i in range(digit_count)])
    ends = [np.tile(np.frombuffer(text, np.uint8), (values.size, 1)) for text in (prefix, suffix)]
    text = np.column_stack([ends[0], digits, ends[1]])
    return text.view(f"S{text.shape[1]}").ravel()


class CustomerTable(BatchedTable):
    """A person has 1.5 records on average. A value is the person's (70%), unique (28%) or junk (2%)."""

    columns = "id bigint, email text, phone text, device text"
    formats = ((b"", 10, b"@example.com"), (b"+44", 9, b""), (b"", 16, b""))
    junk_value_count = 5

    @property
    def name(self):
        return f"customers_{self.row_count}"

    def generate_values(self, ids, column):
        person = generate_random_below(self.row_count * 2 // 3, ids, 1)
        percentile = generate_random_below(100, ids, 2 + column)
        junk = 2 * self.row_count + ids % self.junk_value_count
        return np.select([percentile < 70, percentile < 98], [person, self.row_count + ids], junk)

    def generate_rows(self, batch):
        ids = self.list_ids(batch)
        texts = [format_values(self.generate_values(ids, c), *form) for c, form in enumerate(self.formats)]
        return [ids, *texts]


class PaymentTable(BatchedTable):
    """
    A year of payments, 10 for each account. The lowest ids are 50 rings per million payments, of 3 to 6
    payments an hour apart. Ring r has the ids from 6 * r.
    """

    columns = "id bigint, source bigint, target bigint, at timestamptz"

    @property
    def name(self):
        return f"payments_{self.row_count}"

    @property
    def ring_count(self):
        return max(1, self.row_count // 20_000)

    def generate_rows(self, batch):
        ids, account_count = self.list_ids(batch), self.row_count // 10
        sources, targets = (generate_random_below(account_count, ids, stream) for stream in (1, 2))
        ring, step = np.divmod(ids, 6)
        length = 3 + ring % 4
        is_planted = (ring < self.ring_count) & (step < length)
        for endpoints, position in ((sources, step), (targets, (step + 1) % length)):
            endpoints[is_planted] = permute_values((6 * ring + position)[is_planted], account_count, 3)
        times = generate_random_bits(np.where(is_planted, ids - step, ids), 4) >> np.uint64(1)
        times = times.astype(np.int64) % (365 * 24 * MICROSECONDS_PER_HOUR)
        return [ids, sources, targets, times + is_planted * step.astype(np.int64) * MICROSECONDS_PER_HOUR]
