target_link_libraries(${helpers} INTERFACE raygrove_failing_malloc)
