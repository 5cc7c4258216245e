# shellcheck shell=bash
# Completes ktune's command line. Commands and options are read from the program's own help.
_ktune() {
    local program=$1 word=$2 before=$3 choices
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    case $before in
    --backend) choices="cuda opencl vulkan webgpu hip cpu" ;;
    --embed) choices="cuda opencl vulkan hip" ;;
    --cache) choices="cold warm chain" ;;
    --format) choices="table header bundle t4" ;;
    --objective) choices="time energy" ;;
    --strategy) choices="auto exhaustive random annealing" ;;
    --against) choices="cublas cudnn clblast openblas copy untuned oracle" ;;
    --device) choices="all gpus "$("$program" devices 2>/dev/null | grep -oE '^[cg]pu[0-9]+') ;;
    *)
        if ((COMP_CWORD == 1)); then
            choices=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
        elif [[ $word == -* ]]; then
            choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)
        fi
        ;;
    esac
    # An item of a list is completed after its comma.
    mapfile -t COMPREPLY < <(compgen -W "$choices" -P "${word%"${word##*,}"}" -- "${word##*,}")
}

complete -o default -F _ktune ktune
