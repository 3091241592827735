"""Runs a notebook in a real kernel, and prints each cell's output after its number."""

import nbclient
import nbformat

CELLS = [
    "import sparkrig; sparkrig.activate('dev')",
    "from pyspark.sql import SparkSession; spark = SparkSession.builder.config('spark.acme.day', str(1 + 1)).getOrCreate()",
    "print(spark.conf.get('spark.acme.stage'), spark.conf.get('spark.acme.day'), spark.sparkContext.range(4).map(abs).sum())",
    "sparkrig.activate('dev')",
    "sparkrig.activate('prod')",
]

notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in CELLS])
nbclient.NotebookClient(notebook, allow_errors=True, timeout=300, startup_timeout=300).execute()
for number, cell in enumerate(notebook.cells):
    for output in cell.outputs:
        for line in (output.get("text") or f"{output.ename}: {output.evalue}").splitlines():
            print(number, line)
