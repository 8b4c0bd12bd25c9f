// Puts the chosen design's text in the editor.
const designSelect = document.querySelector("#id_design");

if (designSelect) {
  const tomlByDesign = JSON.parse(document.querySelector("#designs").textContent);
  const editor = document.querySelector("#id_toml");
  const labelsField = document.querySelector("#id_labels");
  let loadedDesign = designSelect.value;

  const updateLabelsField = () => {
    labelsField.disabled = labelsField.parentElement.hidden = designSelect.value !== "labelling";
  };
  designSelect.addEventListener("change", () => {
    if (editor.value === tomlByDesign[loadedDesign] || confirm("Replace your changes to the design file?")) {
      loadedDesign = designSelect.value;
      editor.value = tomlByDesign[loadedDesign];
    }
    designSelect.value = loadedDesign;
    updateLabelsField();
  });
  updateLabelsField();
}
