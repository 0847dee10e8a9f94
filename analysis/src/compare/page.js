// A view's reference is in the page once, and each of its sliders borrows it.
for (const wipe of document.querySelectorAll(".wipe")) {
    wipe.querySelector(".over").src = wipe.closest("section").querySelector(".reference").src;
    wipe.addEventListener("input", (event) => wipe.style.setProperty("--at", `${event.target.value}%`));
}
