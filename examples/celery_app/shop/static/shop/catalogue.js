// Back may fetch this page again. Keep the id that it first had, so that Order repeats no order.
const fields = document.querySelectorAll("[name=page]");
if (!history.state) history.replaceState(fields[0].value, "");
for (const field of fields) field.value = history.state;
