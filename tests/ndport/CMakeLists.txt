foreach(part convert check sample)
  add_test(NAME ndport-${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${part})
  set_tests_properties(ndport-${part} PROPERTIES LABELS install SKIP_RETURN_CODE 77)
endforeach()
