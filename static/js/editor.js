// The form on which a proposal is written.

const finder = document.querySelector("[name=find]");

// Enter in the evidence search must not send the proposal.
finder.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

// A draft may cite evidence that this page did not list; ask for it back.
document.addEventListener("draft:restored", ({ detail: entries }) => {
  const cited = entries.filter(([name]) => ["sources", "revisions", "find"].includes(name));
  htmx.ajax("GET", `${finder.getAttribute("hx-get")}?${new URLSearchParams(cited)}`, "#evidence-choices");
});

(document.querySelector("[aria-invalid=true]") ?? document.querySelector(".field :is(input, textarea)")).focus();
