// Unfold adds a `change` listener to every file input, which writes the file's name into the
// nearest text input: the one that its own widget has, and any other field beside a plain input.
// It skips inputs whose `hasChangeListener` is set, and this runs first, at DOMContentLoaded.
document.addEventListener("DOMContentLoaded", () => {
  for (const input of document.querySelectorAll("input[type=file]")) {
    input.hasChangeListener = true;
  }
});
