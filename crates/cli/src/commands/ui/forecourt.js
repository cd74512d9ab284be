// Notes where the proxy is, or goes there with the page that was asked for.

const { run = "", onward } = document.documentElement.dataset;
if (onward) {
  localStorage.clear();
  localStorage.setItem(run, new URL(onward).origin);
}
const origin = localStorage.getItem(run);
if (origin) {
  location.replace((onward ?? origin + location.pathname + location.search) + location.hash);
}
