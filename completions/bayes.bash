# bash completion for bayes, written by `bayes completion bash`
_bayes() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} path= flags words files line
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
  ((COMP_CWORD > 1)) && path=${COMP_WORDS[1]}
  ((COMP_CWORD > 2)) && [[ $path =~ ^(update|prior)$ ]] && path+=" ${COMP_WORDS[2]}"
  case $path in
    '')
      flags='--help --version'
      words='diagnose update compare plan regress model predict check weigh summarize mle prior completion' files=0
      ;;
    'diagnose')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --prior --prevalence --sens --sensitivity --tpr --spec --specificity --fpr --result --tp --fp --fn --tn --lr --likelihood --evidence --survey --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--sens|--sensitivity|--tpr|--spec|--specificity|--fpr|--result|--tp|--fp|--fn|--tn|--lr|--likelihood|--evidence|--survey) words='' files=0 flags= ;;
        --plot-file|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
        --prior|--prevalence) words='study' files=0 flags= ;;
      esac ;;
    'update')
      flags='--help'
      words='beta dirichlet gamma normal' files=0
      ;;
    'update beta')
      flags='--successes --failures --trials --success --outcome --format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --state --discount --half-life --batch-id --steps --follow --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --each-row --prior-only --prior --null --help'
      words='' files=1
      case $previous in
        --successes|--failures|--trials|--success|--outcome|--digits|--columns|--sort|--get|--require|--discount|--half-life|--batch-id|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--null) words='' files=0 flags= ;;
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --plot-file|--state|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
        --prior) words='uniform jeffreys empirical hierarchical' files=1 flags= ;;
      esac ;;
    'update dirichlet')
      flags='--category --format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --state --discount --half-life --batch-id --steps --follow --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --each-row --prior-only --prior --null --help'
      words='' files=1
      case $previous in
        --category|--digits|--columns|--sort|--get|--require|--discount|--half-life|--batch-id|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--null) words='' files=0 flags= ;;
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --plot-file|--state|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
        --prior) words='uniform jeffreys empirical hierarchical' files=1 flags= ;;
      esac ;;
    'update gamma')
      flags='--value --exposure --format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --state --discount --half-life --batch-id --steps --follow --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --each-row --prior-only --prior --null --help'
      words='' files=1
      case $previous in
        --value|--exposure|--digits|--columns|--sort|--get|--require|--discount|--half-life|--batch-id|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--null) words='' files=0 flags= ;;
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --plot-file|--state|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
        --prior) words='uniform jeffreys empirical hierarchical' files=1 flags= ;;
      esac ;;
    'update normal')
      flags='--value --sd --format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --state --discount --half-life --batch-id --steps --follow --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --each-row --prior-only --prior --null --sigma --help'
      words='' files=1
      case $previous in
        --value|--sd|--digits|--columns|--sort|--get|--require|--discount|--half-life|--batch-id|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--null|--sigma) words='' files=0 flags= ;;
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --plot-file|--state|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
        --prior) words='flat auto' files=1 flags= ;;
      esac ;;
    'compare')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --state --discount --half-life --batch-id --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --successes --failures --trials --success --sd --exposure --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --arm --outcome --value --covariate --prior --sigma --control --min-lift --minimize --lower-is-better --metric --split --pool-rows --null --model --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--discount|--half-life|--batch-id|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--successes|--failures|--trials|--success|--sd|--exposure|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--arm|--outcome|--value|--covariate|--sigma|--control|--min-lift|--lower-is-better|--metric|--split) words='' files=0 flags= ;;
        --plot-file|--state|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
        --prior) words='uniform jeffreys empirical hierarchical' files=1 flags= ;;
        --null) words='equal' files=0 flags= ;;
        --model) words='beta gamma normal revenue' files=0 flags= ;;
      esac ;;
    'plan')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --baseline --lift --sd --sure --power --per-day --arms --looks --help'
      words='' files=0
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--baseline|--lift|--sd|--sure|--power|--per-day|--arms|--looks) words='' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
      esac ;;
    'regress')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --state --discount --half-life --batch-id --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --event --prior-only --target --prior --sigma --family --levels --null --map-only --exp --loo --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--discount|--half-life|--batch-id|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--event|--target|--sigma|--levels|--null) words='' files=0 flags= ;;
        --plot-file|--state|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
        --prior) words='flat auto ridge lasso horseshoe hierarchical' files=1 flags= ;;
        --family) words='gaussian binomial poisson student negative-binomial gamma weibull ordinal' files=0 flags= ;;
      esac ;;
    'model')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --prior-only --target --null --map-only --loo --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--target|--null) words='' files=0 flags= ;;
        --plot-file|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'predict')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --trials --exposure --sigma --target --contrast --mean-only --pmf --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--trials|--exposure|--sigma|--target|--contrast) words='' files=0 flags= ;;
        --plot-file|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'check')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --seed --ess --draws-file --level --value --sd --exposure --category --successes --failures --trials --success --outcome --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --each-row --event --target --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--seed|--ess|--level|--value|--sd|--exposure|--category|--successes|--failures|--trials|--success|--outcome|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--event|--target) words='' files=0 flags= ;;
        --plot-file|--draws-file) words='' files=1 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'weigh')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --prior --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require) words='' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
        --prior) words='uniform jeffreys empirical hierarchical' files=0 flags= ;;
      esac ;;
    'summarize')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --seed --ess --draws-file --level --interval --above --below --between --quantiles --at --derive --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --value --weight --help'
      words='' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--seed|--ess|--level|--above|--below|--between|--quantiles|--at|--derive|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--value|--weight) words='' files=0 flags= ;;
        --plot-file|--draws-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'mle')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --level --value --exposure --successes --failures --trials --success --outcome --category --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --each-row --event --discrete --at --help'
      words='auto binomial multinomial poisson negative-binomial exponential normal lognormal gamma weibull beta' files=1
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--level|--value|--exposure|--successes|--failures|--trials|--success|--outcome|--category|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--event|--at) words='' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'prior')
      flags='--help'
      words='beta dirichlet gamma normal lognormal' files=0
      ;;
    'prior beta')
      flags='--successes --failures --trials --success --outcome --format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --level --interval --mean --median --mode --sd --above --below --between --sure --quantile --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --strength --help'
      words='' files=1
      case $previous in
        --successes|--failures|--trials|--success|--outcome|--digits|--columns|--sort|--get|--require|--level|--mean|--median|--mode|--sd|--above|--below|--between|--sure|--quantile|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--strength) words='' files=0 flags= ;;
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'prior dirichlet')
      flags='--category --format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --level --interval --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --strength --mean --help'
      words='' files=1
      case $previous in
        --category|--digits|--columns|--sort|--get|--require|--level|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--strength|--mean) words='' files=0 flags= ;;
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'prior gamma')
      flags='--value --exposure --format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --level --interval --mean --median --mode --sd --above --below --between --sure --quantile --by --where --count --missing --allow-empty --delimiter --decimal --thousands --encoding --header --no-header --skip --lines --sheet --na --totals --strength --help'
      words='' files=1
      case $previous in
        --value|--exposure|--digits|--columns|--sort|--get|--require|--level|--mean|--median|--mode|--sd|--above|--below|--between|--sure|--quantile|--by|--where|--count|--delimiter|--decimal|--thousands|--encoding|--skip|--lines|--sheet|--na|--strength) words='' files=0 flags= ;;
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
        --missing) words='drop zero' files=0 flags= ;;
        --totals) words='drop keep' files=0 flags= ;;
      esac ;;
    'prior normal')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --level --interval --mean --median --mode --sd --above --below --between --sure --quantile --help'
      words='' files=0
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--level|--mean|--median|--mode|--sd|--above|--below|--between|--sure|--quantile) words='' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
      esac ;;
    'prior lognormal')
      flags='--format --json --digits --columns --sort --get --require --quiet --explain --plot --plot-file --level --interval --mean --median --mode --sd --above --below --between --sure --quantile --help'
      words='' files=0
      case $previous in
        --format) words='table csv tsv json markdown' files=0 flags= ;;
        --digits|--columns|--sort|--get|--require|--level|--mean|--median|--mode|--sd|--above|--below|--between|--sure|--quantile) words='' files=0 flags= ;;
        --plot-file) words='' files=1 flags= ;;
        --interval) words='eti hdi' files=0 flags= ;;
      esac ;;
    'completion')
      flags='--help'
      words='bash zsh fish' files=0
      ;;
  esac
  [[ $current == -* && $flags ]] && words=$flags files=0
  COMPREPLY=($(compgen -W "$words" -- "$current"))
  if ((files)); then
    compopt -o filenames 2>/dev/null
    while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -f -- "$current")
  fi
}
complete -F _bayes bayes
