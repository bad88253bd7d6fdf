"""Tables in CSV and Parquet files: read as people save them, and written back unchanged."""
