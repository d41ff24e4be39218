"""A file, workbook or DataFrame as rows and cells. Knows nothing of proteins."""
