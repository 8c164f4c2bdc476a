# A backup must open with the real age.
TEST_PACKAGES += age
