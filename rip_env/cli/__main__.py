from rip_env.cli import app

app(prog_name="rip-env")
