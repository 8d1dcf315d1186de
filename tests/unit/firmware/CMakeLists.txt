edgestate_unit_tests(edgestate::device)
