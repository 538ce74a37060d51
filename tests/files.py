"""Save a frame in every format that kinfold reads."""

import pandas as pd
import pyreadstat


def _folder(frame, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for part in range(12):
        rows = frame.iloc[len(frame) * part // 11 : len(frame) * (part + 1) // 11]  # the last part is empty
        rows.to_parquet(path / f"part.{part}.parquet", index=False)


def _workbook(frame, path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        writer.book.add_worksheet("Data").add_write_handler(str, _as_text)
        frame.to_excel(writer, sheet_name="Data", index=False)


def _as_text(sheet, row, column, text, *style):
    return sheet.write_string(row, column, text) if text else None


FORMATS = {
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "t.txt": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", encoding="utf_16"),
    "t.tsv.gz": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "t.xlsx": _workbook,
    "t.parquet": lambda frame, path: frame.to_parquet(path, row_group_size=150),
    "folder": _folder,
    "t.feather": lambda frame, path: frame.to_feather(path, chunksize=150),
    "t.sas7bdat": pyreadstat.write_sas7bdat,
    "t.xpt": pyreadstat.write_xport,
    "t.sav": pyreadstat.write_sav,
    "t.dta": pyreadstat.write_dta,
}


def saved(frame, path):
    FORMATS[path.name](frame, path)
    return path
