from playwright.sync_api import expect

from psychophysics.models import ImportedTrial


def test_a_table_is_mapped_filtered_and_imported_with_one_choice_of_files(admin_page, live_server):
    page = admin_page
    text = b"Who,Hit,Block,Note\nann,1,1,<b>bold</b>\nann,0,2,\nbob,1,2,\n"
    page.goto(f"{live_server.url}/admin/import-trials/")
    page.get_by_label("Study", exact=True).fill("lab")
    page.set_input_files("[name=files]", {"name": "t.csv", "mimeType": "text/csv", "buffer": text})
    preview = page.locator("[data-import-preview]")
    expect(preview).to_contain_text("has no column 'observer'")
    expect(preview).to_contain_text("<b>bold</b>")
    page.select_option("#map_observer", "Who")
    expect(preview).to_contain_text("does not say which trials were correct")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(preview).to_have_attribute("aria-busy", "false")
    page.select_option("#map_correct", "Hit")
    expect(preview).to_contain_text("3 trials will be imported")
    page.get_by_label("Rows to keep").fill("block=2")
    page.keyboard.press("Tab")
    expect(preview).to_contain_text("Skipped 1 row: not selected")
    assert not ImportedTrial.objects.exists()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 2 trials into lab")).to_be_visible()
