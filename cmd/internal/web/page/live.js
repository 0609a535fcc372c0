// Fetches the page again each second, and changes only what differs, so that
// the scroll position, a selection and the stories that were opened all stay.
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const olds = [...old.childNodes], news = [...fresh.childNodes];
  news.forEach((child, i) => (olds[i] ? patch(olds[i], child) : old.append(child)));
  olds.slice(news.length).forEach((child) => child.remove());
}

async function refresh() {
  const trouble = document.getElementById("trouble");
  try {
    const response = await fetch("/" + location.search);
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    const page = new DOMParser().parseFromString(text, "text/html");
    document.title = page.title;
    patch(document.querySelector("main"), page.querySelector("main"));
    trouble.textContent = "";
  } catch (error) {
    const cause = error instanceof TypeError ? "scrum watch has ended." : error.message;
    trouble.textContent = "This page is no longer live: " + cause;
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
