"""Rows on a Spark cluster, counted there. All of it is SQL, so the executors need neither Python nor evalspec."""
