# Sends each argument, such as "GET /orders/7", to the base URL that Toolreel gives, and prints the answer.
for call in "$@"; do
  curl -s -X "${call% *}" "$TOOLREEL_URL${call#* }"
  echo
done
