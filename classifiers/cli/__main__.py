from classifiers.cli import app

app(prog_name="neuro-classify")
