"""The numbers behind the report's explorer. They are those of `dcep plot`, which the page only arranges."""
