# Makes each entry of the folder SOURCE a link in the folder PACKAGE, and removes the links of entries that are gone.

file(GLOB links ${PACKAGE}/*)
foreach(link IN LISTS links)
  if(NOT EXISTS ${link})
    file(REMOVE ${link})
  endif()
endforeach()

file(GLOB names RELATIVE ${SOURCE} ${SOURCE}/*)
list(REMOVE_ITEM names __pycache__)
foreach(name IN LISTS names)
  if(NOT EXISTS ${PACKAGE}/${name})
    file(CREATE_LINK ${SOURCE}/${name} ${PACKAGE}/${name} SYMBOLIC)
  endif()
endforeach()
