import os
import re
from collections import Counter

messages = re.findall(r"\b(?:FATAL|ERROR|WARN(?:ING)?)\b.*", os.environ["SKILLFORGE_INPUT"])
groups = Counter(re.sub(r"\d+", "N", message.strip()) for message in messages)
for message, count in groups.most_common(10):
    print(f"{count} x {message}")
if not groups:
    print("No errors or warnings.")
