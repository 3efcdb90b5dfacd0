"""report.html, and the tables and charts that it shares with `camus.pl`.

During a run, `gather` takes the `extracts` that need the matrices. All else comes from a `Result`: `summary` makes its
tables, `charts` says what each plot shows, `figures` hands those to plotly, and `page` fills the templates.
"""
