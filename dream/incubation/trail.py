SENTENCES = {
    "incubation.disabled": "switched incubation off in @",
    "incubation.enabled": "switched incubation on in @",
    "incubation.limited": "limited incubation in @ to {pending_cap} pending and {daily_calls} calls a day",
    "incubation.retried": "retried the failing incubation window in @",
    "incubation.skipped": "made incubation in @ skip the task outcomes from #{first} to #{last}",
}
