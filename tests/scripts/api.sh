# docs/api.md is what the headers give now, and names every exported function.
scratch=$2

sh -eu docs/api.sh include > "$scratch/api.md"
if ! diff -u docs/api.md "$scratch/api.md"; then
    echo "The API index needs the changes above: run 'make update-api'."
    exit 1
fi

if grep -oE 'kw_[a-z0-9_]+' docs/api.md | grep -vxFf - tests/exports.txt; then
    echo "The API index lacks these functions."
    exit 1
fi
