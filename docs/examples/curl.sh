#!/bin/sh
# Enrols two photos and identifies a third. Run it from the project's folder.
set -e
url=${LINEAMENT_URL:-http://127.0.0.1:8080}
key=${LINEAMENT_API_KEY:-$(cat data/admin.key)}

curl -sS --fail-with-body -w '\n' -H "x-api-key: $key" "$url/enroll" \
  --form-string "person=Sample A" -F image=@samples/a/1.jpg -F image=@samples/a/2.jpg
curl -sS --fail-with-body -w '\n' -H "x-api-key: $key" "$url/identify" --data-binary @samples/a/4.jpg
