# A wheel, and an install from a git URL, must each run the main job outside the checkout.
set -eu
checkout=$(pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout"/examples/*.csv .
"$PYTHON" -m venv env
env/bin/pip wheel -q --no-deps "$checkout"
for source in concordant-*.whl "git+file://$checkout"; do
    env/bin/pip install -q "$source"
    env/bin/concordant auc breast_cancer.csv --outcome diagnosis --positive malignant \
        --score radius --score texture --report report.html | grep 'radius  *0.938'
    grep -q DeLong report.html
    env/bin/concordant readers simulated_readers.csv --outcome ill --score rating --reader reader \
        --case case --modality modality --standalone algorithm --report report.html >/dev/null
    grep -q Obuchowski report.html
    rm report.html
    env/bin/pip uninstall -q -y concordant
done
