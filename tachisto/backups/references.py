"""List the stored files that database rows refer to, which a backup must contain."""

from collections.abc import Iterable

from psychophysics.frame_storage import collect_frame_names, collect_pending_frame_names
from tachisto.backups.tables import TableModel


def list_referenced_files(tables: Iterable[TableModel]) -> set[str]:
    """Return the names of the stored files that the rows of `tables` refer to.

    `tables` are historical models, since a backup may precede a migration.
    """
    managers = {table._meta.model_name: table._base_manager for table in tables}
    file_names = collect_frame_names(
        managers["stimulus"].values_list("frames", flat=True).iterator()
    )
    for stimuli in managers["pendingtarget"].values_list("stimuli", flat=True).iterator():
        file_names |= collect_pending_frame_names(stimuli)
    # A hidden data set is being imported or erased.
    file_names.update(
        managers["photo"].filter(dataset__is_hidden=False).values_list("file", flat=True)
    )
    # A model without learning curves was not trained by Tachisto, and has no stored weights.
    models = managers["trainedmodel"].filter(is_ready=True).values_list("uuid", "curves")
    return file_names | {f"models/{uuid}/model.safetensors" for uuid, curves in models if curves}
