"""Prints a Markdown table a row at a time, as rows can be minutes apart."""


def print_row(texts: list[str]) -> None:
    print(f"| {' | '.join(texts)} |", flush=True)


def print_heading(columns: list[str]) -> None:
    print_row(columns)
    print_row(["---"] * len(columns))
