"""Parquet files."""

import io

import pandas as pd
from pyarrow import ArrowException, parquet

from neuro.errors import InputError
from neuro.tables.table import Table, check_size


def read_parquet(source: str, data: bytes, megabytes: int) -> Table:
    try:
        about = parquet.read_metadata(io.BytesIO(data))
        check_size(source, about.num_rows, about.num_columns)
        if sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)) > megabytes * 2**20:
            raise InputError(f"{source}: unpacks to more than the limit of {megabytes} MB; use a part of it")
        frame = pd.read_parquet(io.BytesIO(data))
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{source}: not a whole Parquet file ({error!s:.100}); use an intact copy") from None
    return Table.from_frame(frame.reset_index() if any(frame.index.names) else frame, source)
