"""From a user's table to a saved model, and from that to predictions."""

from classifiers.table.dataset import Dataset, load_dataset
from classifiers.table.encoder import Encoder
from classifiers.table.model import TableModel
from classifiers.table.options import Columns, Reading

__all__ = ["Columns", "Dataset", "Encoder", "Reading", "TableModel", "load_dataset"]
