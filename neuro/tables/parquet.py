"""Parquet files."""

import io

import pandas as pd
from pyarrow import ArrowException, parquet, types

from neuro.errors import InputError
from neuro.tables.table import Table, check_size, check_unpacked

_BATCH = 512  # rows


def read_parquet(source: str, data: bytes, megabytes: int) -> Table:
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        about = file.metadata
        check_size(source, about.num_rows, about.num_columns)
        groups = list(map(about.row_group, range(about.num_row_groups)))
        check_unpacked(source, sum(group.total_byte_size for group in groups), megabytes)
        values = sum(group.column(place).num_values for group in groups for place in range(about.num_columns))
        check_size(source, values // 100, 100)  # a cell may be a list
        unpacked = 0
        for batch in file.iter_batches(_BATCH):  # a text that repeats is stored once, so only reading tells its size
            unpacked += sum(column.nbytes for column in batch if not types.is_dictionary(column.type))
            check_unpacked(source, unpacked, megabytes)
        frame = pd.read_parquet(io.BytesIO(data))
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{source}: not a whole Parquet file ({error!s:.100}); use an intact copy") from None
    return Table.from_frame(frame.reset_index() if any(frame.index.names) else frame, source)
